"""How likely a letter is after those before it: n-grams, with absolute discounting."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Ints, Longs
from ysyry.core.compiled import inlined, kernel
from ysyry.core.lookup import ABSENT, EMPTY, Lookup, extended, finished, place_of
from ysyry.spelling.rules import EDGE, framed

EDGE_POINT = ord(EDGE)
_ORDER = 6
_DISCOUNT = 0.8
_SHARE_OF_ANY_LETTER = 0.01
_USES, _AS_HISTORY, _SEQUELS = range(3)


class LetterModel(NamedTuple):
    """An n-gram is a history and a letter. It is digested backwards, since it grows leftwards."""

    grams: Lookup
    # For each n-gram: its uses, its uses as a history, and its different sequels.
    counts: Longs

    @classmethod
    def of(cls, words: Iterable[str]) -> "LetterModel":
        grams, histories = _grams(*code_points(map(framed, words)))
        # The first history is the empty one. Any other is an n-gram too.
        lookup = lookup_of(np.append(grams, histories[:1]))
        grams_at, histories_at = lookup.find_digests(grams), lookup.find_digests(histories)
        history_of = np.full(len(lookup.digests), ABSENT)
        history_of[grams_at] = histories_at
        columns = grams_at, histories_at, history_of[history_of != ABSENT]
        counts = [np.bincount(places, minlength=len(history_of)) for places in columns]
        return cls(lookup, np.stack(counts, axis=1))

    def look(self, word: str) -> float:
        """The log-probability of its letters, and of its ending there."""
        return _look(self, points_of(framed(word)))


def lookup_of(digests: Longs) -> Lookup:
    """Without the repeats. Asking for the counts makes NumPy sort, which beats its hashing."""
    return Lookup.of_digests(np.unique(digests, return_counts=True)[0])


def points_of(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def code_points(texts: Iterable[str]) -> tuple[Ints, Longs]:
    """The texts laid end to end, and their bounds."""
    listed = list(texts)
    return points_of("".join(listed)), np.array([0, *map(len, listed)]).cumsum()


@inlined
def log_share(model: LetterModel, text: Ints, at: int) -> float:
    """Of the letter at `at`, in a text that starts with EDGE."""
    (digests, slots), counts = model
    share, history, gram = _SHARE_OF_ANY_LETTER, EMPTY, extended(EMPTY, text[at])
    whole = 0
    for size in range(min(_ORDER, at + 1)):
        if size:
            history, gram = extended(history, text[at - size]), extended(gram, text[at - size])
        before = place_of(finished(history), digests, slots)
        if before == ABSENT or not counts[before, _AS_HISTORY]:
            break
        if whole != ABSENT:
            whole = place_of(finished(gram), digests, slots)
        kept = 0 if whole == ABSENT else counts[whole, _USES] - _DISCOUNT
        share = (kept + _DISCOUNT * counts[before, _SEQUELS] * share) / counts[before, _AS_HISTORY]
    return math.log(share)


@kernel
def _look(model: LetterModel, text: Ints) -> float:
    total = 0.0
    for at in range(1, len(text)):
        total += log_share(model, text, at)
    return total


@kernel
def _grams(points: Ints, bounds: Longs) -> tuple[Longs, Longs]:
    """Each use of an n-gram in the framed words, and its history."""
    grams = np.empty(_ORDER * len(points), np.int64)
    histories, count = np.empty(len(grams), np.int64), 0
    for word in range(len(bounds) - 1):
        for at in range(bounds[word] + 1, bounds[word + 1]):
            history, gram = EMPTY, extended(EMPTY, points[at])
            for size in range(min(_ORDER, at + 1 - bounds[word])):
                if size:
                    letter = points[at - size]
                    history, gram = extended(history, letter), extended(gram, letter)
                grams[count], histories[count] = finished(gram), finished(history)
                count += 1
    return grams[:count], histories[:count]
