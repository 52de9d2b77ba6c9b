"""Guaraní orthography: which characters are the same letter, and the keys that follow from it.

Keys are for comparing. Stored text is never rewritten, so Spanish `pingüino` keeps its dieresis
although its key reads it as a nasal.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np

from ysyry.core.arrays import Bytes, Ints, Longs
from ysyry.core.compiled import Strings, decode, kernel

PUSO = "'"
# U+0091 and U+0092 are Windows-1252's curly quotes after a reading as Latin-1.
PUSO_VARIANTS = "'’‘‛´`ʼʻʽʹˈˊ′ꞌꞋ＇\x91\x92"
TILDE = "\u0303"
# Circumflex, macron and dieresis, typed where a keyboard has no tilde: â ā ä for ã, ĝ for g̃.
NASAL_STAND_INS = "\u0302\u0304\u0308"
HYPHENS = "-‐‑"
# Direction marks, joiners, the soft hyphen, byte order marks, variation selectors and tags.
INVISIBLE_RANGES = (
    (0x00AD, 0x00AD),
    (0x034F, 0x034F),
    (0x061C, 0x061C),
    (0x180E, 0x180E),
    (0x200B, 0x200F),
    (0x202A, 0x202E),
    (0x2060, 0x206F),
    (0xFE00, 0xFE0F),
    (0xFEFF, 0xFEFF),
    (0xE0000, 0xE01EF),
)
# Accents of the Latin script. Other scripts' marks are vowels, and stay in every key.
ACCENT_RANGE = (0x0300, 0x036F)
# Above this lie only ideographs, tags and private use, which have no case or accents.
LAST_CASED = 0x1FFFF
CODE_POINTS = 0x110000

_ACCENTS = "".join(map(chr, range(ACCENT_RANGE[0], ACCENT_RANGE[1] + 1)))
_TO_TILDE = str.maketrans(NASAL_STAND_INS + HYPHENS, TILDE * 3 + "-" * len(HYPHENS))
_UNMARKED = str.maketrans(HYPHENS, " " * len(HYPHENS), _ACCENTS + PUSO + "#")
_INVISIBLE = "".join(f"{chr(first)}-{chr(last)}" for first, last in INVISIBLE_RANGES)
_UNTIDY = re.compile(f"([{PUSO_VARIANTS}])|[{_INVISIBLE}]")


def exact_keys(words: Strings) -> Strings:
    """Keep case, accents and the puso; unify only what a reader cannot tell apart."""
    return Strings(*_translate(words.data, words.offsets, *_table(_exact)))


def spelling_keys(words: Strings) -> Strings:
    """Lower case and decomposed, with one puso and one nasal mark: `Iporâ` reads as `iporã`."""
    return Strings(*_translate(words.data, words.offsets, *_table(_spelled)))


def search_keys(words: Strings) -> Strings:
    """No case, accents, nasal marks or puso: `Mba’éichapa` reads as `mbaeichapa`."""
    return Strings(*_translate(words.data, words.offsets, *_table(_unmarked)))


def tidy(text: str) -> str:
    """Still text to read, with one puso, composed accents and no invisible marks."""
    return unicodedata.normalize("NFC", _UNTIDY.sub(lambda found: PUSO if found[1] else "", text))


def _exact(character: str) -> str:
    if character in PUSO_VARIANTS:
        return PUSO
    if character in HYPHENS + "#":
        return _unmarked(character)
    return unicodedata.normalize("NFD", character)


def _spelled(character: str) -> str:
    if character in PUSO_VARIANTS:
        return PUSO
    return unicodedata.normalize("NFKD", character).lower().translate(_TO_TILDE)


def _unmarked(character: str) -> str:
    return _spelled(character).translate(_UNMARKED)


def characters(count: int) -> str:
    """The first `count` code points, with NUL in place of the surrogates."""
    points = np.arange(count, dtype="<u4")
    points[0xD800:0xE000] = 0
    return points.tobytes().decode("utf-32-le")


@cache
def _changeable() -> list[str]:
    cased = [c for c in characters(LAST_CASED + 1) if unicodedata.decomposition(c) or c.isupper()]
    return [*cased, *PUSO_VARIANTS, *_ACCENTS, *HYPHENS, "#"]


@cache
def _table(rule: Callable[[str], str]) -> tuple[Ints, Bytes, Longs]:
    """A rule as arrays: for each code point, 0 to copy it or the number of its replacement."""
    slots = np.zeros(CODE_POINTS, np.int32)
    changes = {c: key for c in _changeable() if (key := rule(c)) != c}
    slots[list(map(ord, changes))] = np.arange(2, len(changes) + 2)
    for first, last in INVISIBLE_RANGES:
        slots[first : last + 1] = 1
    replacements = Strings.of(["", "", *changes.values()])
    return slots, replacements.data, replacements.offsets


@kernel
def _translate(
    data: Bytes, offsets: Longs, slots: Ints, replacements: Bytes, bounds: Longs
) -> tuple[Bytes, Longs]:
    # No character grows more than elevenfold, and pages that are never written cost nothing.
    out = np.empty(11 * (offsets[-1] - offsets[0]), np.uint8)
    out_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    # A short cut for the bytes whose key is one byte.
    plain_keys = np.zeros(256, np.uint8)
    for byte in range(0x80):
        slot = slots[byte]
        if slot == 0 or bounds[slot + 1] - bounds[slot] == 1:
            plain_keys[byte] = replacements[bounds[slot]] if slot else byte
    for word in range(len(offsets) - 1):
        at = offsets[word]
        while at < offsets[word + 1]:
            plain = plain_keys[data[at]]
            if plain:
                out[size] = plain
                size, at = size + 1, at + 1
                continue
            point, after = decode(data, at)
            slot = slots[point]
            if slot == 0:
                for i in range(at, after):
                    out[size] = data[i]
                    size += 1
            else:
                for i in range(bounds[slot], bounds[slot + 1]):
                    out[size] = replacements[i]
                    size += 1
            at = after
        out_offsets[word + 1] = size
    return out[:size], out_offsets
