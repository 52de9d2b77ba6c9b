"""The whole recipe, from text to a model and a word list.

The network must learn how far to trust the word model on text that the word model never saw. So a
word model is trained for each fold and scores that fold's text; the network and the threshold are
fitted to those scores; and the word model that ships is trained on everything.
"""

import logging
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Flags, Floats
from ysyry.core.compiled import Strings
from ysyry.core.errors import InputError
from ysyry.core.lookup import Lookup
from ysyry.core.tokens import tokenize
from ysyry.langid.model import MODEL_FILE, Model, evidence
from ysyry.langid.wordlist import WORDLIST_FILE
from ysyry.langid.words import GUARANI, OTHER, WordModel
from ysyry.training.langid import examples, network, wordlist
from ysyry.training.langid.data import Source, folds
from ysyry.training.langid.vocabulary import frequencies
from ysyry.training.langid.word_model import train_words

_FOLDS = 4
# The threshold lets through this share of unseen Spanish, Portuguese and English posts.
_FALSE_POSITIVES = 0.0001
# So few posts lie beyond that share that its place is read off a curve fitted to this many.
_TAIL_POSTS = 40
# Paraguayan posts hold real Guaraní, so they say nothing about false positives.
_PARAGUAYAN = "py-"

_log = logging.getLogger(__name__)


class Trained(NamedTuple):
    model: Model
    words: dict[str, int]


class _Fold(NamedTuple):
    words: WordModel
    validation: list[Source]
    features: Floats
    labels: Flags
    weights: Floats


def train(sources: list[Source], seed: int = 0) -> Trained:
    """The same sources and seed give the same model."""
    by_language = frequencies(sources)
    if not (words := wordlist.derive(by_language)):
        raise InputError("the Guaraní text has no words of its own to learn from")
    telling = examples.telling_words(by_language)
    workers = min(_FOLDS + 1, os.cpu_count() or 1)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        _log.info("training %d word models with fastText, %d at a time", _FOLDS + 1, workers)
        jobs = [
            pool.submit(_score_fold, training, validation, telling, seed + number)
            for number, (training, validation) in enumerate(folds(sources, _FOLDS))
        ]
        final = pool.submit(train_words, by_language, seed)
        scored = [job.result() for job in jobs]
        _log.info("fitting the network to %s passages", f"{sum(len(f.labels) for f in scored):,}")
        weighing = network.fit(
            np.concatenate([fold.features for fold in scored]),
            np.concatenate([fold.labels for fold in scored]),
            np.concatenate([fold.weights for fold in scored]),
            seed,
        )
        threshold = _threshold(
            [_near_scores(Model(f.words, weighing, 1), f.validation) for f in scored]
        )
        return Trained(Model(final.result(), weighing, threshold), words)


def save(trained: Trained, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    trained.model.save(folder / MODEL_FILE)
    lines = "".join(f"{word},{frequency}\n" for word, frequency in trained.words.items())
    (folder / WORDLIST_FILE).write_text(lines, "utf-8")


def _score_fold(
    training: list[Source], validation: list[Source], telling: Lookup, seed: int
) -> _Fold:
    words = train_words(frequencies(training), seed)
    labelled = examples.examples(validation, telling, seed)
    found = evidence(words, tokenize(Strings.of([example.text for example in labelled])))
    labels = np.array([example.is_guarani for example in labelled], np.bool_)
    return _Fold(
        words,
        validation,
        found.features,
        labels[found.owners],
        examples.weights(labelled)[found.owners],
    )


def _near_scores(model: Model, validation: list[Source]) -> Floats:
    posts = [
        line
        for source in validation
        if source.is_social and source.language not in (GUARANI, OTHER)
        if not source.collection.startswith(_PARAGUAYAN)
        for line in source.lines
    ]
    return model.judge(tokenize(Strings.of(posts))).scores


def _threshold(by_fold: list[Floats]) -> float:
    """Never under one half, which is also the answer when there are too few posts to tell."""
    scores = np.sort(np.concatenate(by_fold).astype(np.float64))[::-1].clip(1e-9, 1 - 1e-9)
    if len(scores) * _FALSE_POSITIVES < 1:
        return 0.5
    tail = np.log(scores / (1 - scores))[: _TAIL_POSTS + 1]
    decay = (tail[:-1] - tail[-1]).mean()
    log_odds = tail[-1] + decay * np.log(_TAIL_POSTS / (len(scores) * _FALSE_POSITIVES))
    threshold = max(float(1 / (1 + np.exp(-log_odds))), 0.5)
    passed = (scores >= threshold).sum()
    _log.info(
        "threshold %.3f passes %d of %d unseen posts in other languages",
        threshold,
        passed,
        len(scores),
    )
    return threshold
