"""Tells Guaraní and Jopara from other languages."""

import numpy as np
import pyarrow as pa

from ysyry.core.arrays import Texts
from ysyry.core.compiled import Strings
from ysyry.core.tokens import tokenize
from ysyry.langid.filter import LanguageFilter
from ysyry.langid.model import LABELS, Model, load_model, shipped_model
from ysyry.langid.wordlist import WordList, load_wordlist

__all__ = ["LanguageFilter", "Model", "WordList", "identify", "load_model", "load_wordlist"]

_LABELS = pa.array(LABELS)


def identify(texts: Texts, model: Model | None = None) -> pa.Table:
    """A row for each text, with `label`, `score` and `guarani_share`.

    The label is `gn`, `jopara`, `other`, or `und` for a text with no words. The score is the
    probability of `gn` or `jopara`. Safe to call from several threads.
    """
    model = model or shipped_model()
    parts = [model.judge(tokenize(part)) for part in Strings.of(texts).slices()]
    labels, scores, shares = map(np.concatenate, zip(*parts, strict=True))
    return pa.table({"label": _LABELS.take(labels), "score": scores, "guarani_share": shares})
