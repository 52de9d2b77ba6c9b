"""The language of single words, a whole batch in one compiled pass.

A fastText classifier judges a word by its character n-grams. fastText averages their vectors and
applies one linear layer, so multiplying the two matrices beforehand leaves a table of logits to add
up. Words that training saw often enough have their logits in a lexicon, and skip that.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ysyry.core.arrays import Bytes, Flags, Floats, Ints, Longs
from ysyry.core.compiled import Strings, inlined, kernel
from ysyry.core.lookup import ABSENT, Lookup

LANGUAGES = ("gn", "es", "pt", "en", "other")
GUARANI, SPANISH, PORTUGUESE, ENGLISH, OTHER = range(len(LANGUAGES))
# `_list_grams` is unrolled for these.
SHORTEST_GRAM, LONGEST_GRAM = 2, 5
_FNV_START = 2166136261
_RIVALS = len(LANGUAGES) - 1
# Few enough that their sums fit in 32 bits.
_WORDS_AT_ONCE = 128
# Longer runs of letters are not words; their beginning is scored.
LONGEST_WORD_BYTES = 60
# Stands for every word in a script other than Latin.
OTHER_SCRIPT = "_"
_OTHER_SCRIPT = ord(OTHER_SCRIPT)
_LAUGHTER = np.frombuffer(b"jajaj", np.uint8)
_FIRST_BYTE_PAST_LATIN = 0xCE

Logits = NDArray[np.int16]


class WordModel(NamedTuple):
    """Logits are those of the other languages less Guaraní's, in units of `scale`.

    `grams` has a first row for fastText's end-of-line word, which is part of every average, then
    one for each hash bucket. The number of buckets is a power of two.
    """

    grams: Logits
    lexicon: Lookup
    known: Logits
    scale: float

    def logits(self, words: Strings, skipped: Flags | None = None) -> tuple[Floats, Ints]:
        """For words from `prepare`: a column a language, and each word's place in the lexicon.

        The rows of `skipped` words mean nothing.
        """
        places = self.lexicon.find(words)
        if skipped is not None and len(self.known):
            places *= ~skipped
        return _logits(*words, places, self.known, self.grams, self.scale), places


def prepare(spelling_keys: Strings) -> Strings:
    """Words as the model sees them, in training too.

    Stretched letters (`piooo`) are written once, and all laughter is one word.
    """
    return Strings(*_prepare(*spelling_keys))


@kernel
def _prepare(data: Bytes, offsets: Longs) -> tuple[Bytes, Longs]:
    out = np.empty(offsets[-1] - offsets[0], np.uint8)
    out_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for word in range(len(offsets) - 1):
        at, stop = offsets[word], offsets[word + 1]
        if at < stop and data[at] >= _FIRST_BYTE_PAST_LATIN:
            out[size] = _OTHER_SCRIPT
            size, at = size + 1, stop
        if stop - at > LONGEST_WORD_BYTES:
            stop = at + LONGEST_WORD_BYTES
            while data[stop] & 0xC0 == 0x80:
                stop -= 1
        breaths = 0
        while at < stop:
            byte = out[size] = data[at]
            breaths += (byte == ord("j")) | (byte == ord("h"))
            size += 1
            at += 1
            # Guaraní doubles vowels (kuaa), so only a third one is stretching.
            if at + 1 < stop and data[at] == byte and data[at + 1] == byte and byte < 0x80:
                while at < stop and data[at] == byte:
                    at += 1
        start = out_offsets[word]
        if (
            breaths >= 3
            and size - start >= len(_LAUGHTER)
            and _is_laughter(out, start, size, breaths)
        ):
            size = start + len(_LAUGHTER)
            out[start:size] = _LAUGHTER
        out_offsets[word + 1] = size
    return out[:size], out_offsets


@inlined
def _is_laughter(data: Bytes, start: int, stop: int, breaths: int) -> bool:
    """Nearly all j, h and one vowel, which n-grams would take for Guaraní."""
    a = e = i = 0
    for at in range(start, stop):
        a, e, i = a + (data[at] == ord("a")), e + (data[at] == ord("e")), i + (data[at] == ord("i"))
    return 5 * (breaths + max(a, e, i)) > 4 * (stop - start)


@inlined
def _step(digest: int, byte: int) -> int:
    """FNV-1a, on signed bytes as in fastText."""
    return (digest ^ byte) * 16777619


@inlined
def _list_grams(data: Bytes, start: int, stop: int, mask: int, rows: Ints, count: int) -> int:
    """Put the word's rows of `grams` into `rows` from `count` on, and return the new count."""
    rows[count] = 0
    count, letters = count + 1, 1
    # fastText's hashes of the n-grams of `<word>` that end at this letter, by their length.
    one, two, three, four, five = _FNV_START, _step(_FNV_START, ord("<")), 0, 0, 0
    for at in range(start, stop + 1):
        byte = int(np.int8(data[at])) if at < stop else ord(">")
        one, two, three = _step(one, byte), _step(two, byte), _step(three, byte)
        four, five = _step(four, byte), _step(five, byte)
        if at + 1 < stop and data[at + 1] & 0xC0 == 0x80:
            continue
        rows[count], rows[count + 1] = 1 + (two & mask), 1 + (three & mask)
        rows[count + 2], rows[count + 3] = 1 + (four & mask), 1 + (five & mask)
        count, letters = count + min(letters, 4), letters + 1
        one, two, three, four, five = _FNV_START, one, two, three, four
    return count


@kernel
def _logits(
    data: Bytes, offsets: Longs, places: Ints, known: Logits, grams: Logits, scale: float
) -> Floats:
    logits = np.zeros((len(places), len(LANGUAGES)), np.float32)
    unknown, count = np.empty(len(places), np.int64), 0
    for word in range(len(places)):
        unknown[count] = word
        count += places[word] == ABSENT
        for rival in range(_RIVALS if len(known) else 0):
            logits[word, rival + 1] = known[max(places[word], 0), rival] * scale
    room = min(count, _WORDS_AT_ONCE) * (LONGEST_WORD_BYTES + 3) * LONGEST_GRAM
    rows, sums = np.empty(room, np.int32), np.empty((room + 1, _RIVALS), np.int32)
    ends = np.zeros(_WORDS_AT_ONCE + 1, np.int64)
    for first in range(0, count, _WORDS_AT_ONCE):
        words = unknown[first : min(first + _WORDS_AT_ONCE, count)]
        for i, word in enumerate(words):
            ends[i + 1] = _list_grams(
                data, offsets[word], offsets[word + 1], len(grams) - 2, rows, ends[i]
            )
        # Running sums over many words, with no branch, let the cache misses overlap.
        spanish = portuguese = english = other = sums[0] = 0
        for at in range(ends[len(words)]):
            row = np.uint32(rows[at])
            spanish, portuguese = spanish + grams[row, 0], portuguese + grams[row, 1]
            english, other = english + grams[row, 2], other + grams[row, 3]
            sums[at + 1, 0], sums[at + 1, 1] = spanish, portuguese
            sums[at + 1, 2], sums[at + 1, 3] = english, other
        for i, word in enumerate(words):
            unit = scale / (ends[i + 1] - ends[i])
            for rival in range(_RIVALS):
                logits[word, rival + 1] = (sums[ends[i + 1], rival] - sums[ends[i], rival]) * unit
    return logits
