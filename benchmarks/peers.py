"""Other identifiers, each as a function from raw texts to "is it Guaraní?"."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import fasttext
import heliport
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import GaussianNB

from benchmarks.stream import cld2
from ysyry.core.compiled import Strings
from ysyry.core.tokens import tokenize
from ysyry.langid import load_wordlist

Peer = Callable[[list[str]], list[bool]]

# The thesis does not say how many 5-grams it kept.
_FIVE_GRAMS = 3000
_DENSE_ROWS = 2000


def peers(data: Path, lid176: Path | None) -> dict[str, Peer]:
    identifier = heliport.Identifier()
    found: dict[str, Peer] = {
        "Thesis word list, 2 words or more": _wordlist(data),
        "Thesis naive Bayes, 5-grams": _naive_bayes(data),
        "CLD2": cld2,
        "CLD2, best effort": partial(cld2, best_effort=True),
        "heliport": lambda texts: [identifier.identify(text) in ("grn", "gug") for text in texts],
    }
    if lid176:
        model = fasttext.load_model(str(lid176))
        found["fastText lid.176"] = lambda texts: [
            labels[0] == "__label__gn" for labels in model.predict(texts)[0]
        ]
    return found


def _wordlist(data: Path) -> Peer:
    words = load_wordlist(data / "thesis" / "gn_frequent_words.csv")

    def judge(texts: list[str]) -> list[bool]:
        _, counts = words.judge(tokenize(Strings.of(texts)), np.zeros(len(texts), np.bool_))
        return list(counts >= 2)

    return judge


def _naive_bayes(data: Path) -> Peer:
    """Guaraní against Spanish news, as in section 3.2.2.1."""
    guarani, spanish = (
        (data / "parallel" / f"jojajovai.train.{side}").read_text("utf-8").splitlines()
        for side in ("gn", "es")
    )
    grams = CountVectorizer(
        analyzer="char", ngram_range=(5, 5), max_features=_FIVE_GRAMS, dtype=np.float32
    )
    counts = grams.fit_transform(guarani + spanish).toarray()
    classifier = GaussianNB().fit(counts, [True] * len(guarani) + [False] * len(spanish))
    return lambda texts: [
        verdict
        for start in range(0, len(texts), _DENSE_ROWS)
        for verdict in classifier.predict(
            grams.transform(texts[start : start + _DENSE_ROWS]).toarray()
        )
    ]
