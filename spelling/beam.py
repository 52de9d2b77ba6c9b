"""Searches for what a word may become, letter by letter.

One beam holds beginnings of known words, and a narrower one the rest.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ysyry.core.arrays import Flags, Ints, Longs
from ysyry.core.compiled import inlined, kernel
from ysyry.core.lookup import ABSENT, EMPTY, Lookup, extended, finished, place_of
from ysyry.spelling.letters import EDGE_POINT, LetterModel, code_points, log_share, lookup_of

Doubles = NDArray[np.float64]

UNSEEN_EDIT = -8.0
_RAREST_EDIT = math.log(0.002)
_KNOWN_BEAM, _UNKNOWN_BEAM = 12, 4
_LETTERS_WEIGHT = 0.5


def beginnings_of(words: Iterable[str]) -> Lookup:
    return lookup_of(_beginnings(*code_points(words)))


def search(
    edits: Sequence[Mapping[str, float]], beginnings: Lookup, letters: LetterModel
) -> dict[str, float]:
    """Forms and their scores. `edits` has the log-probability of what each letter may become."""
    outputs = code_points(output for shares in edits for output in shares)
    shares = np.array([share for shares in edits for share in shares.values()], np.float64)
    firsts = np.array([0, *map(len, edits)]).cumsum()
    texts, sizes, scores = _search(*outputs, shares, firsts, beginnings, letters)
    rows, width = texts.tobytes().decode("utf-32-le", "surrogatepass"), texts.shape[1]
    return {
        rows[row * width + 1 : row * width + size]: score
        for row, (size, score) in enumerate(zip(sizes.tolist(), scores.tolist(), strict=True))
    }


@kernel
def _beginnings(points: Ints, bounds: Longs) -> Longs:
    digests = np.full(len(points) + 1, finished(EMPTY))
    for word in range(len(bounds) - 1):
        state = EMPTY
        for at in range(bounds[word], bounds[word + 1]):
            state = extended(state, points[at])
            digests[at] = finished(state)
    return digests


@kernel
def _search(
    points: Ints,
    bounds: Longs,
    shares: Doubles,
    firsts: Longs,
    beginnings: Lookup,
    letters: LetterModel,
) -> tuple[Ints, Longs, Doubles]:
    """Letter i has the edits `firsts[i]:firsts[i + 1]`, and `bounds` cut `points` into outputs.

    A form is a row of `texts` that starts with EDGE, a size, a digest's state and a score.
    """
    width, most_edits = 2, 1
    for letter in range(len(firsts) - 1):
        longest = 0
        for edit in range(firsts[letter], firsts[letter + 1]):
            longest = max(longest, bounds[edit + 1] - bounds[edit])
        width, most_edits = width + longest, max(most_edits, firsts[letter + 1] - firsts[letter])
    # The beam is the first rows, and the forms that grow from it follow.
    grown = _KNOWN_BEAM + _UNKNOWN_BEAM
    rows = grown * (1 + most_edits)
    texts, sizes = np.full((rows, width), EDGE_POINT, np.int32), np.full(rows, 1)
    states, scores, is_known = np.full(rows, EMPTY), np.full(rows, 0.0), np.full(rows, False)
    count = 1
    for letter in range(len(firsts) - 1):
        end = grown
        for start in range(count):
            for edit in range(firsts[letter], firsts[letter + 1]):
                state, score = states[start], scores[start] + shares[edit]
                for at in range(bounds[edit], bounds[edit + 1]):
                    state = extended(state, points[at])
                known = place_of(finished(state), beginnings.digests, beginnings.slots) != ABSENT
                if shares[edit] <= UNSEEN_EDIT or (shares[edit] < _RAREST_EDIT and not known):
                    continue
                _copy(texts, sizes, start, end)
                for at in range(bounds[edit], bounds[edit + 1]):
                    texts[end, sizes[end]] = points[at]
                    score += _LETTERS_WEIGHT * log_share(letters, texts[end], sizes[end])
                    sizes[end] += 1
                states[end], scores[end], is_known[end] = state, score, known
                same = grown
                while states[same] != state:
                    same += 1
                scores[same] = max(scores[same], score)
                end += same == end
        count = 0
        for place in range(grown):
            best = _best(scores, is_known, grown, end, place < _KNOWN_BEAM)
            if best != ABSENT:
                _copy(texts, sizes, best, count)
                states[count], scores[count], scores[best] = states[best], scores[best], -np.inf
                count += 1
    for row in range(count):
        texts[row, sizes[row]] = EDGE_POINT
        scores[row] += _LETTERS_WEIGHT * log_share(letters, texts[row], sizes[row])
    return texts[:count], sizes[:count], scores[:count]


@inlined
def _copy(texts: Ints, sizes: Longs, source: int, target: int) -> None:
    sizes[target] = sizes[source]
    for at in range(sizes[source]):
        texts[target, at] = texts[source, at]


@inlined
def _best(scores: Doubles, is_known: Flags, start: int, stop: int, wanted: bool) -> int:
    """Of the known rows or of the others. The first wins a tie."""
    best, highest = ABSENT, -np.inf
    for row in range(start, stop):
        if is_known[row] == wanted and scores[row] > highest:
            best, highest = row, scores[row]
    return best
