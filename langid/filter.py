"""Decides which texts are kept, from the model, the word list or both."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa

from ysyry.core.arrays import Flags, Texts
from ysyry.core.compiled import Strings
from ysyry.core.tokens import tokenize
from ysyry.langid.excerpts import excerpts
from ysyry.langid.model import JOPARA, LABEL_NAMES, OTHER, Identifier
from ysyry.langid.model_file import shipped_model
from ysyry.langid.wordlist import CATEGORIES, B, C, WordList, shipped_wordlist

Mode = Literal["both", "model", "wordlist"]

_CATEGORIES = pa.array([*CATEGORIES, None])


@dataclass(frozen=True)
class LanguageFilter:
    """`both` keeps what the model calls Guaraní or the list calls A or B; `wordlist` keeps A, B
    and C, as the thesis does."""

    mode: Mode = "both"
    model: Identifier = field(default_factory=shipped_model)
    wordlist: WordList = field(default_factory=shipped_wordlist)

    def judge(self, texts: Texts, is_local: Flags) -> pa.Table:
        """For each text: label, score, guarani_share, category, list_words, keep and excerpt.

        The label follows the decision, so a text that only the list keeps is `jopara`. The score
        is always the model's.
        """
        strings = Strings.of(texts)
        if len(is_local) != strings.size:
            raise ValueError(f"{strings.size} texts, but {len(is_local)} values of is_local")
        parts, done = [], 0
        for part in strings.slices():
            tokens = tokenize(part)
            listed = self.wordlist.judge(tokens, is_local[done : done + part.size])
            parts.append((*self.model.judge(part, tokens), *listed))
            done += part.size
        labels, scores, shares, categories, counts = map(np.concatenate, zip(*parts, strict=True))
        by_model = labels < OTHER
        keep = {
            "both": by_model | (categories <= B),
            "model": by_model,
            "wordlist": categories <= C,
        }[self.mode]
        labels[keep & ~by_model] = JOPARA
        labels[by_model & ~keep] = OTHER
        return pa.table(
            {
                "label": LABEL_NAMES.take(labels),
                "score": scores,
                "guarani_share": shares,
                "category": _CATEGORIES.take(categories),
                "list_words": counts,
                "keep": keep,
                "excerpt": excerpts(strings.to_arrow(), keep, self.model),
            }
        )
