"""Tells Guaraní and Jopara from other languages."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ysyry.core.arrays import Longs, Texts
from ysyry.core.compiled import Strings, as_string_array
from ysyry.core.spans import spans
from ysyry.core.tokens import tokenize
from ysyry.langid.excerpts import guarani_paragraphs
from ysyry.langid.filter import LanguageFilter
from ysyry.langid.model import LABEL_NAMES, Identifier, judge_all
from ysyry.langid.model_file import load_model, shipped_model
from ysyry.langid.tagger import CLASS_OF_STATE, as_sequence
from ysyry.langid.wordlist import WordList, load_wordlist

__all__ = [
    "LanguageFilter",
    "Token",
    "WordList",
    "class_counts",
    "identify",
    "load_model",
    "load_wordlist",
    "paragraphs",
    "shipped_model",
    "tag",
    "tag_texts",
]

_TEXTS_AT_ONCE = 2048


def identify(texts: Texts, model: Identifier | None = None) -> pa.Table:
    """A row for each text, with `label`, `score` and `guarani_share`.

    The label is `gn`, `jopara`, `other`, or `und` for a text with no words. The score is the
    probability of `gn` or `jopara`. Safe to call from several threads.
    """
    labels, scores, shares = judge_all(model or shipped_model(), Strings.of(texts))
    return pa.table({"label": LABEL_NAMES.take(labels), "score": scores, "guarani_share": shares})


def tag(tokens: Texts, model: Identifier | None = None) -> list[str]:
    """A class for each token of one text: `gn`, `es`, `mix`, `ne`, `foreign` or `other`."""
    states = (model or shipped_model()).states(as_sequence(Strings.of(tokens)))
    return [CLASS_OF_STATE[state] for state in states.tolist()]


class Token(NamedTuple):
    """`text[start:end]` is the token."""

    token: str
    start: int
    end: int
    tag: str


def tag_texts(texts: Texts, model: Identifier | None = None) -> Iterator[list[Token]]:
    """Cut each text into tokens and tag them."""
    model = model or shipped_model()
    for part in Strings.of(texts).slices():
        tokens = tokenize(part)
        forms = np.array(tokens.forms.to_list(), object)[tokens.form_ids].tolist()
        starts, ends = spans(part, tokens).tolist()
        classes = np.array(CLASS_OF_STATE, object)[model.states(tokens)].tolist()
        # Token's own constructor is written in Python, and is several times slower.
        tagged = map(tuple.__new__, repeat(Token), zip(forms, starts, ends, classes, strict=True))
        counts = iter(np.diff(tokens.offsets).tolist())
        while some := list(islice(counts, _TEXTS_AT_ONCE)):
            with _uncollected():
                lists = [list(islice(tagged, count)) for count in some]
            yield from lists


@contextmanager
def _uncollected() -> Iterator[None]:
    """Tokens make no cycles, yet each few hundred would set the garbage collector searching."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def class_counts(texts: Texts) -> dict[str, Longs]:
    """For each class of token, how many each text has."""
    parts = []
    for part in Strings.of(texts).slices():
        tokens = tokenize(part)
        text_of = np.repeat(np.arange(part.size), np.diff(tokens.offsets))
        cells = text_of * len(CLASS_OF_STATE) + shipped_model().states(tokens)
        parts.append(np.bincount(cells, minlength=part.size * len(CLASS_OF_STATE)))
    counts = np.concatenate(parts).reshape(-1, len(CLASS_OF_STATE))
    return {name: counts @ (np.array(CLASS_OF_STATE) == name) for name in set(CLASS_OF_STATE)}


def paragraphs(page: str, model: Identifier | None = None) -> list[str]:
    """The paragraphs of a page that are Guaraní or Jopara. Line breaks divide paragraphs."""
    found: list[str] = guarani_paragraphs(as_string_array([page]), model or shipped_model())[
        0
    ].as_py()
    return found
