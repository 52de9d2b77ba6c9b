"""Trains the word classifier with fastText, one word a line, and builds the lexicon over it."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import fasttext
import numpy as np

from ysyry.core.compiled import Strings
from ysyry.core.lookup import Lookup
from ysyry.langid import words as word_scorer
from ysyry.langid.words import GUARANI, LANGUAGES, OTHER, PORTUGUESE, SPANISH, WordModel
from ysyry.training.langid.typing_habits import drawled, respellings
from ysyry.training.langid.vocabulary import Frequencies

# At 8 bytes a bucket and 16 a word, these two keep the model under 10 MB.
_BUCKETS = 2**19
_LEXICON_WORDS = 280_000
# Training lines for each language.
_LINES = (350_000, 350_000, 200_000, 100_000, 900_000)
# Flattens word frequencies: the classifier's work is the rare words.
_FREQUENCY_POWER = 0.4
_LARGEST_LOGIT = 20.0
# Only words used this often are also learned drawled.
_COMMON = 30
# fastText's opinion of a word counts as this many occurrences.
_SMOOTHING = 0.2
# How much more a place in the lexicon is worth for each nat by which it corrects the n-grams.
_CORRECTION_WORTH = 10
# Rates are taken as if no language had less or more text than this, as a multiple of Guaraní's.
_SIZE_RANGE = (0.5, 8)


def train_words(by_language: list[Frequencies], seed: int) -> WordModel:
    typed = [_as_typed(words, language) for language, words in enumerate(by_language)]
    return _with_lexicon(collapse(train_classifier(typed, seed)), typed, by_language)


def train_classifier(by_language: list[Frequencies], seed: int) -> Any:
    generator = np.random.default_rng(seed)
    lines = [
        line
        for language, words in enumerate(by_language)
        for line in _training_lines(language, words, generator)
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "words.txt")
        path.write_text("".join(lines[i] for i in generator.permutation(len(lines))), "utf-8")
        return fasttext.train_supervised(
            str(path),
            dim=8,
            minn=word_scorer.SHORTEST_GRAM,
            maxn=word_scorer.LONGEST_GRAM,
            bucket=_BUCKETS,
            # Only the end-of-line word is this frequent: whole words are the lexicon's job.
            minCount=len(lines),
            epoch=3,
            lr=0.2,
            # fastText repeats itself exactly only on one thread.
            thread=1,
            seed=seed,
            verbose=0,
        )


def collapse(classifier: Any) -> WordModel:
    """Multiply fastText's two layers into one table of 16-bit logits. The lexicon is empty."""
    labels = classifier.get_labels()
    output = classifier.get_output_matrix()[[labels.index(f"__label__{n}") for n in LANGUAGES]]
    weights = classifier.get_input_matrix() @ (output[1:] - output[GUARANI]).T
    scale = max(float(np.abs(weights).max()), _LARGEST_LOGIT) / np.iinfo(np.int16).max
    grams = np.rint(weights / scale).astype(np.int16)
    return WordModel(grams, Lookup.of(Strings.of([])), grams[:0], scale)


def _with_lexicon(model: WordModel, typed: list[Frequencies], seen: list[Frequencies]) -> WordModel:
    """Counts know what n-grams cannot: that `mante` is common in Guaraní and absent from Spanish.

    A word's rate in each language is smoothed by fastText's opinion.
    """
    words = list(dict.fromkeys(chain(*typed)))
    guessed = model.logits(Strings.of(words))[0].astype(np.float64)
    opinion = np.exp(guessed - np.logaddexp.reduce(guessed, axis=1, keepdims=True))
    counts = np.array([[frequencies.get(word, 0) for word in words] for frequencies in typed]).T
    sizes = np.array([sum(frequencies.values()) for frequencies in seen])
    sizes = np.clip(sizes / sizes[GUARANI], *_SIZE_RANGE)
    rates = counts / sizes
    # A lone occurrence in Guaraní text is often a stray Spanish word or a name.
    rates[:, GUARANI] *= (counts[:, GUARANI] + opinion[:, GUARANI]) / (counts[:, GUARANI] + 1)
    logits = np.log(rates + _SMOOTHING * opinion + 1e-9)
    logits = np.clip(logits[:, 1:] - logits[:, :1], -_LARGEST_LOGIT, _LARGEST_LOGIT)
    # Room goes to common words, and to rare ones that the n-grams would misjudge.
    before, after = (np.logaddexp(0, 2 - rivals.min(axis=1)) for rivals in (guessed[:, 1:], logits))
    uses = rates.sum(axis=1)
    chosen = np.argsort(-uses * (1 + _CORRECTION_WORTH * np.abs(before - after)), kind="stable")[
        :_LEXICON_WORDS
    ]
    chosen = chosen[np.argsort(-uses[chosen], kind="stable")]
    return model._replace(
        lexicon=Lookup.of(Strings.of([words[i] for i in chosen])),
        known=np.rint(logits[chosen] / model.scale).astype(np.int16),
    )


def _as_typed(words: Frequencies, language: int) -> Frequencies:
    typed: Frequencies = defaultdict(float)
    for word, count in words.items():
        for spelling, share in respellings(word, language == GUARANI):
            typed[spelling] += count * share
        if language in (SPANISH, PORTUGUESE) and count >= _COMMON:
            for spelling, share in drawled(word):
                typed[spelling] += count * share
    if language == OTHER:
        typed[word_scorer.OTHER_SCRIPT] += 1000
    else:
        typed.pop(word_scorer.OTHER_SCRIPT, None)
    return typed


def _training_lines(
    language: int, words: Frequencies, generator: np.random.Generator
) -> Iterator[str]:
    # A language with no text gets a few lines, so that the model has its label all the same.
    words = words or {"?": 1.0}
    weights = np.array(list(words.values())) ** _FREQUENCY_POWER
    total = min(_LINES[language], 20 * len(weights))
    copies = np.floor(weights * total / weights.sum() + generator.random(len(weights))).astype(int)
    for word, count in zip(words, copies.tolist(), strict=True):
        yield from [f"__label__{LANGUAGES[language]} {word}\n"] * count
