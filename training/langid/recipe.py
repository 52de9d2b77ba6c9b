"""The whole recipe, from text to a model and a word list.

The network must learn how far to trust the word model on text that the word model never saw. So a
word model is trained for each fold and scores that fold's text; the network, the threshold and the
tagger are fitted to those scores; and the word model that ships is trained on everything.
"""

import logging
import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Flags, Floats
from ysyry.core.compiled import Strings
from ysyry.core.errors import InputError
from ysyry.core.lookup import Lookup
from ysyry.core.machine import cores
from ysyry.core.network import Network
from ysyry.core.tokens import tokenize
from ysyry.langid.capitals import Capitals
from ysyry.langid.model import Model, evidence
from ysyry.langid.model_file import MODEL_FILE, save_model
from ysyry.langid.tagger import Tagger
from ysyry.langid.wordlist import WORDLIST_FILE
from ysyry.langid.words import GUARANI, OTHER, WordModel
from ysyry.training import network
from ysyry.training.langid import examples, tagger, wordlist
from ysyry.training.langid.data import Source, Tagged, folds, line_buckets
from ysyry.training.langid.vocabulary import frequencies
from ysyry.training.langid.word_model import train_words

_FOLDS = 4
# The threshold lets through this share of unseen Spanish, Portuguese and English posts.
_FALSE_POSITIVES = 0.00008
# So few posts lie beyond that share that its place is read off a curve fitted to this many.
_TAIL_POSTS = 40

_log = logging.getLogger(__name__)


class Trained(NamedTuple):
    model: Model
    words: dict[str, int]


class _Fold(NamedTuple):
    """What a word model made of the text that it never saw."""

    words: WordModel
    capitals: Capitals
    validation: list[Source]
    features: Floats
    labels: Flags
    weights: Floats


def train(sources: list[Source], tagged: list[Tagged], seed: int = 0) -> Trained:
    """The same text and seed give the same model. With no tagged sentences it has no tagger."""
    by_language = frequencies(sources)
    if not (words := wordlist.derive(by_language)):
        raise InputError("the Guaraní text has no words of its own to learn from")
    telling = examples.telling_words(by_language)
    workers = min(_FOLDS + 1, cores())
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _die_too) as pool:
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
        threshold = _threshold([_near_scores(fold, weighing) for fold in scored])
        field = _fit_tagger(tagged, scored) if tagged else None
        capitals = tagger.count_capitals(sources)
        return Trained(Model(final.result(), capitals, weighing, threshold, field), words)


def _die_too() -> None:
    """A pool's process would otherwise wait for ever for work from a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def save(trained: Trained, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    save_model(trained.model, folder / MODEL_FILE)
    lines = "".join(f"{word},{frequency}\n" for word, frequency in trained.words.items())
    (folder / WORDLIST_FILE).write_text(lines, "utf-8")


def _score_fold(
    training: list[Source], validation: list[Source], telling: Lookup, seed: int
) -> _Fold:
    words, capitals = train_words(frequencies(training), seed), tagger.count_capitals(training)
    labelled = examples.examples(validation, telling, seed)
    found = evidence(words, capitals, tokenize(Strings.of([example.text for example in labelled])))
    labels = np.array([example.is_guarani for example in labelled], np.bool_)
    weights = examples.weights(labelled)
    return _Fold(
        words, capitals, validation, found.features, labels[found.owners], weights[found.owners]
    )


def _fit_tagger(tagged: list[Tagged], scored: list[_Fold]) -> Tagger:
    _log.info("fitting the tagger to %s sentences", f"{len(tagged):,}")
    unseen_by = [scored[n] for n in line_buckets([sentence.line for sentence in tagged], _FOLDS)]
    return tagger.fit(
        tagger.describe(sentence, fold.words, fold.capitals)
        for sentence, fold in zip(tagged, unseen_by, strict=True)
    )


def _near_scores(fold: _Fold, weighing: Network) -> Floats:
    posts = Strings.of(
        [
            line
            for source in fold.validation
            if source.is_social
            and source.language not in (GUARANI, OTHER)
            and not source.is_paraguayan
            for line in source.lines
        ]
    )
    return Model(fold.words, fold.capitals, weighing, 1).judge(posts, tokenize(posts)).scores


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
