"""Gives each token one of GUA-SPA's six classes, with a linear-chain conditional random field."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Bytes, Floats, Ints, Longs
from ysyry.core.compiled import Strings, kernel
from ysyry.core.lookup import ABSENT, Lookup
from ysyry.core.tokens import PUNCTUATION, Tokens, tokenize
from ysyry.langid.capitals import Capitals
from ysyry.langid.traits import features, form_traits
from ysyry.langid.words import WordModel

# The field tells a name's first token from its others; both come out as `ne`.
STATES = ("gn", "es", "mix", "ne-b", "ne-i", "foreign", "other")
CLASS_OF_STATE = tuple(state.partition("-")[0] for state in STATES)
_STATES = len(STATES)
# Features take half a kilobyte a token, so they are made for this many at a time.
_CHUNK_TOKENS = 4096


def as_sequence(tokens: Strings) -> Tokens:
    """One sequence, from tokens that someone else cut. Each takes the kind of its first piece."""
    pieces = tokenize(tokens)
    kinds = _first_kinds(pieces.offsets, pieces.form_ids, pieces.form_kinds)
    form_ids = np.arange(tokens.size, dtype=np.int32)
    return Tokens(np.array([0, tokens.size]), form_ids, tokens, kinds, form_ids[:0])


class Tagger(NamedTuple):
    features: Lookup
    weights: Floats
    transitions: Floats

    def states(self, model: WordModel, capitals: Capitals, sequences: Tokens) -> Bytes:
        """For each token, its position in STATES."""
        scores = np.empty((len(sequences.form_ids), len(STATES)), np.float32)
        for start, digests in feature_chunks(model, capitals, sequences):
            _score(
                self.features.find_digests(digests.ravel()),
                self.weights,
                scores[start : start + len(digests)],
            )
        return _best_paths(scores, self.transitions, sequences.offsets)


def feature_chunks(
    model: WordModel, capitals: Capitals, sequences: Tokens
) -> Iterator[tuple[int, Longs]]:
    """The features of each run of tokens, and where the run starts."""
    offsets, form_ids, forms, kinds, _ = sequences
    traits = form_traits(model, capitals, forms, kinds)
    for start in range(0, len(form_ids), _CHUNK_TOKENS):
        yield (
            start,
            features(traits, form_ids, offsets, start, min(start + _CHUNK_TOKENS, len(form_ids))),
        )


@kernel
def _first_kinds(offsets: Longs, form_ids: Ints, kinds: Bytes) -> Bytes:
    result = np.full(len(offsets) - 1, PUNCTUATION, np.uint8)
    for token in range(len(result)):
        if offsets[token] < offsets[token + 1]:
            result[token] = kinds[form_ids[offsets[token]]]
    return result


@kernel
def _score(places: Ints, weights: Floats, scores: Floats) -> None:
    width = len(places) // len(scores)
    found, sums = np.empty(width, np.uint32), np.empty(_STATES, np.float32)
    for token in range(len(scores)):
        # Gathered with no branch, since whether a feature is known cannot be predicted.
        count = 0
        for at in range(token * width, (token + 1) * width):
            found[count] = place = places[np.uint64(at)]
            count += place != ABSENT
        sums[:] = 0
        for at in range(count):
            for state in range(_STATES):
                sums[state] += weights[found[at], state]
        for state in range(_STATES):
            scores[token, state] = sums[state]


@kernel
def _best_paths(scores: Floats, transitions: Floats, offsets: Longs) -> Bytes:
    """Viterbi. Uses up `scores`."""
    states = np.empty(len(scores), np.uint8)
    came_from = np.empty(scores.shape, np.uint8)
    for sequence in range(len(offsets) - 1):
        start, stop = offsets[sequence], offsets[sequence + 1]
        if start == stop:
            continue
        for token in range(start + 1, stop):
            # Less the best so far, so that a long sequence does not run out of precision.
            leader = scores[token - 1].max()
            for state in range(len(transitions)):
                best = -np.inf
                for before in range(len(transitions)):
                    total = scores[token - 1, before] - leader + transitions[before, state]
                    if total > best:
                        best, came_from[token, state] = total, before
                scores[token, state] += best
        states[stop - 1] = scores[stop - 1].argmax()
        for token in range(stop - 1, start, -1):
            states[token - 1] = came_from[token, states[token]]
    return states
