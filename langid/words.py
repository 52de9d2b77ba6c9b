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
SHORTEST_GRAM, LONGEST_GRAM = 2, 5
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
        while at < stop:
            byte = out[size] = data[at]
            size += 1
            at += 1
            # Guaraní doubles vowels (kuaa), so only a third one is stretching.
            if at + 1 < stop and data[at] == byte and data[at + 1] == byte and byte < 0x80:
                while at < stop and data[at] == byte:
                    at += 1
        start = out_offsets[word]
        if size - start >= len(_LAUGHTER) and _is_laughter(out, start, size):
            size = start + len(_LAUGHTER)
            out[start:size] = _LAUGHTER
        out_offsets[word + 1] = size
    return out[:size], out_offsets


@inlined
def _is_laughter(data: Bytes, start: int, stop: int) -> bool:
    """Nearly all j, h and one vowel, which n-grams would take for Guaraní."""
    breaths = a = e = i = 0
    for at in range(start, stop):
        breaths += (data[at] == ord("j")) | (data[at] == ord("h"))
        a, e, i = a + (data[at] == ord("a")), e + (data[at] == ord("e")), i + (data[at] == ord("i"))
    return breaths >= 3 and 5 * (breaths + max(a, e, i)) > 4 * (stop - start)


@kernel
def _logits(
    data: Bytes, offsets: Longs, places: Ints, known: Logits, grams: Logits, scale: float
) -> Floats:
    logits = np.zeros((len(places), len(LANGUAGES)), np.float32)
    for word in range(len(places)):
        if places[word] != ABSENT:
            for rival in range(len(LANGUAGES) - 1):
                logits[word, rival + 1] = known[places[word], rival] * scale
    mask = len(grams) - 2
    marked = np.empty(LONGEST_WORD_BYTES + 3, np.int8)
    rows = np.zeros(len(marked) * LONGEST_GRAM, np.int64)
    for word in range(len(places)):
        if places[word] != ABSENT:
            continue
        length = offsets[word + 1] - offsets[word] + 2
        # Signed bytes: fastText's FNV-1a extends the sign of each one.
        marked[0], marked[length - 1], marked[length] = ord("<"), ord(">"), 0
        for i in range(length - 2):
            marked[i + 1] = data[offsets[word] + i]
        count = 1
        for start in range(length):
            if marked[start] & 0xC0 == 0x80:
                continue
            digest, letters, at = 2166136261, 0, start
            while at < length and letters < LONGEST_GRAM:
                digest = (digest ^ marked[at]) * 16777619
                at += 1
                if marked[at] & 0xC0 != 0x80:
                    letters += 1
                    if letters >= SHORTEST_GRAM:
                        rows[count] = 1 + (digest & mask)
                        count += 1
        spanish = portuguese = english = other = 0
        for i in range(count):
            spanish += grams[rows[i], 0]
            portuguese += grams[rows[i], 1]
            english += grams[rows[i], 2]
            other += grams[rows[i], 3]
        unit = scale / count
        logits[word, SPANISH], logits[word, PORTUGUESE] = spanish * unit, portuguese * unit
        logits[word, ENGLISH], logits[word, OTHER] = english * unit, other * unit
    return logits
