"""Words as bare letters and marks: reads them out of text, and writes other marks back."""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from ysyry.core import orthography
from ysyry.core.arrays import Bytes, Flags, Ints, Longs
from ysyry.core.compiled import Strings, decode, inlined, kernel
from ysyry.core.lookup import EMPTY, extended, finished
from ysyry.core.spans import token_start
from ysyry.core.tokens import NUMBER, WORD, Tokens

# A word's marks are three masks, with a bit for each letter. A puso belongs to the vowel before it.
ACUTE, TILDE, PUSO = range(3)
# As a kind of mark, ñ is apart from the other tildes: keyboards have a key for it.
ENYE = 3
LONGEST_WORD = 48
# A word is FOREIGN if Guaraní could not have it: other letters or marks, a capital inside, or
# too many letters.
CAPITAL, LOWER_CASE, FOREIGN, STAND_IN = (1 << bit for bit in range(4))
AFTER_HYPHEN, AFTER_WORD, INSIDE_SENTENCE = (1 << bit for bit in range(4, 7))

# What the table says of a code point. Its low byte is the bare letter, if it has one.
_UPPER, _ACUTE, _TILDE, _PUSO, _STAND_IN, _HYPHEN, _ODD = (256 << bit for bit in range(7))
_MARKS = {"\u0301": _ACUTE, orthography.TILDE: _TILDE, "\u0300": _ACUTE | _STAND_IN}
# ğ and ǧ are what many phones offer for g̃.
_MARKS |= dict.fromkeys(orthography.NASAL_STAND_INS + "\u0306\u030c", _TILDE | _STAND_IN)
_PROPER_PUSOS = "'’ʼꞌꞋ"
_LAST_LATIN = 0x1EFF
_A, _E, _G, _I, _N, _U, _DASH, _APOSTROPHE = b"aeginu-'"
_PAUSES = tuple(b",;()/-&")
_VOWELS = sum(1 << letter - _A for letter in b"aeiouy")


class Words(NamedTuple):
    """The words of some lines. A hyphen divides words; line i has `offsets[i]:offsets[i + 1]`.

    Word j has the lower-case ASCII `letters[bounds[j]:bounds[j + 1]]`, whose digest is `keys[j]`.
    It lies at the bytes `spans[j]`, in token `tokens[j]`.
    """

    offsets: Longs
    letters: Bytes
    bounds: Longs
    keys: Longs
    marks: Longs
    flags: Bytes
    spans: Longs
    tokens: Ints


def read_words(lines: Strings, tokens: Tokens) -> Words:
    return Words(*_read(*lines, *tokens[:2], *tokens.forms, tokens.form_kinds, _traits()))


def write_words(lines: Strings, words: Words, marks: Longs, rewritten: Flags) -> Strings:
    """The lines with `marks` on the words that are to be `rewritten`, and every other byte kept."""
    offsets, letters, bounds = words[:3]
    table = _marked_letters()
    return Strings(
        *_write(*lines, offsets, letters, bounds, words.spans, marks, rewritten, _traits(), *table)
    )


@inlined
def is_vowel(letter: int) -> bool:
    return bool(_VOWELS >> (letter - _A) & 1)


@inlined
def takes_marks(letter: int) -> bool:
    return is_vowel(letter) or letter in (_N, _G)


@inlined
def key_of(letters: Bytes, flags: int) -> int:
    """`-pe` and `pe` are different words."""
    state = extended(EMPTY, _DASH) if flags & AFTER_HYPHEN else EMPTY
    for letter in letters:
        state = extended(state, letter)
    return finished(state)


@cache
def _traits() -> Ints:
    traits = np.full(orthography.CODE_POINTS, _ODD, np.int32)
    for character in orthography.characters(_LAST_LATIN + 1):
        base, *marks = list(unicodedata.normalize("NFD", character))
        if base.isascii() and base.isalpha() and len(marks) < 2:
            mark = _MARKS.get(marks[0], _ODD) if marks else 0
            traits[ord(character)] = ord(base.lower()) | _UPPER * base.isupper() | mark
    traits[list(map(ord, _MARKS))] = list(_MARKS.values())
    traits[list(map(ord, orthography.PUSO_VARIANTS))] = _PUSO | _STAND_IN
    traits[list(map(ord, _PROPER_PUSOS))] = _PUSO
    traits[list(map(ord, orthography.HYPHENS))] = _HYPHEN
    for first, last in orthography.INVISIBLE_RANGES:
        traits[first : last + 1] = 0
    return traits


@cache
def _marked_letters() -> Strings:
    """Each ASCII character bare, with an acute and with a tilde."""
    marks = ("", "\u0301", orthography.TILDE)
    return Strings.of([unicodedata.normalize("NFC", chr(c) + m) for c in range(128) for m in marks])


@inlined
def _read_word(
    data: Bytes, at: int, stop: int, traits: Ints, letters: Bytes, first: int
) -> tuple[int, int, int, int, int, int]:
    """Up to a hyphen: where the word ends, how many letters it has, its flags and its marks."""
    size = flags = acute = tilde = puso = letter = 0
    while at < stop:
        point, after = decode(data, at)
        trait = traits[point]
        if trait & _HYPHEN:
            break
        at = after
        if trait & 0xFF and size < LONGEST_WORD:
            # The güe and güi of Spanish are not nasals.
            if flags & STAND_IN and letter == _U and trait & 0xFF in (_E, _I) and size > 1:
                flags |= FOREIGN * (letters[first + size - 2] == _G and tilde >> size - 1)
            letters[first + size] = letter = trait & 0xFF
            if trait & _UPPER:
                flags |= CAPITAL * (size == 0) | FOREIGN * (flags & LOWER_CASE > 0)
            else:
                flags |= LOWER_CASE
            size += 1
        elif trait & 0xFF or size == 0:
            flags |= FOREIGN
            continue
        bit = 1 << size - 1
        acute |= bit * (trait & _ACUTE > 0)
        tilde |= bit * (trait & _TILDE > 0)
        puso |= bit * (trait & _PUSO > 0)
        flags |= STAND_IN * (trait & _STAND_IN > 0)
        if (
            trait & _ODD
            or acute & tilde
            or (trait & (_ACUTE | _PUSO) and not is_vowel(letter))
            or (trait & _TILDE and not takes_marks(letter))
        ):
            flags |= FOREIGN
    return at, size, flags, acute, tilde, puso


@kernel
def _read(
    data: Bytes,
    offsets: Longs,
    token_offsets: Longs,
    form_ids: Ints,
    forms: Bytes,
    form_bounds: Longs,
    kinds: Bytes,
    traits: Ints,
) -> tuple[Longs, Bytes, Longs, Longs, Longs, Bytes, Longs, Ints]:
    room = (offsets[-1] - offsets[0]) // 2 + len(offsets)
    word_offsets, letters = np.zeros(len(offsets), np.int64), np.empty(2 * room, np.uint8)
    bounds, keys = np.zeros(room + 1, np.int64), np.empty(room, np.int64)
    marks, spans = np.empty((room, 3), np.int64), np.empty((room, 2), np.int64)
    flags, tokens = np.empty(room, np.uint8), np.empty(room, np.int32)
    count = 0
    for line in range(len(offsets) - 1):
        at, place = offsets[line], 0
        for token in range(token_offsets[line], token_offsets[line + 1]):
            form = form_ids[token]
            at = token_start(data, at, forms, form_bounds[form])
            stop = at + form_bounds[form + 1] - form_bounds[form]
            while kinds[form] == WORD and at < stop:
                first = bounds[count]
                end, size, found, acute, tilde, puso = _read_word(
                    data, at, stop, traits, letters, first
                )
                keys[count] = key_of(letters[first : first + size], place)
                flags[count], tokens[count] = found | place, token
                marks[count, ACUTE], marks[count, TILDE], marks[count, PUSO] = acute, tilde, puso
                spans[count, 0], spans[count, 1], bounds[count + 1] = at, end, first + size
                count, place = count + 1, AFTER_HYPHEN | AFTER_WORD | INSIDE_SENTENCE
                at = decode(data, end)[1] if end < stop else stop
            goes_on = kinds[form] in (WORD, NUMBER) or forms[form_bounds[form]] in _PAUSES
            at, place = stop, place & INSIDE_SENTENCE * goes_on
            place |= AFTER_WORD * (kinds[form] == WORD)
        word_offsets[line + 1] = count
    return (
        word_offsets,
        letters[: bounds[count]],
        bounds[: count + 1],
        keys[:count],
        marks[:count],
        flags[:count],
        spans[:count],
        tokens[:count],
    )


@inlined
def _copy(source: Bytes, start: int, stop: int, out: Bytes, size: int) -> int:
    for at in range(start, stop):
        out[size + at - start] = source[at]
    return size + stop - start


@inlined
def _own_puso(data: Bytes, spans: Longs, traits: Ints) -> tuple[int, int]:
    """Where the first proper puso in these words starts and ends; an empty span if nowhere."""
    for word in range(len(spans)):
        at = spans[word, 0]
        while at < spans[word, 1]:
            point, after = decode(data, at)
            if traits[point] == _PUSO:
                return at, after
            at = after
    return 0, 0


@kernel
def _write(
    data: Bytes,
    offsets: Longs,
    word_offsets: Longs,
    letters: Bytes,
    bounds: Longs,
    spans: Longs,
    marks: Longs,
    rewritten: Flags,
    traits: Ints,
    marked: Bytes,
    marked_bounds: Longs,
) -> tuple[Bytes, Longs]:
    # A letter grows to three bytes at most, and its puso takes three more.
    out = np.empty(6 * (offsets[-1] - offsets[0]), np.uint8)
    out_offsets = np.zeros(len(offsets), np.int64)
    size, at = 0, offsets[0]
    for line in range(len(offsets) - 1):
        first, last = word_offsets[line], word_offsets[line + 1]
        puso_start, puso_stop = _own_puso(data, spans[first:last], traits)
        for word in range(first, last):
            if not rewritten[word]:
                continue
            size, at = _copy(data, at, spans[word, 0], out, size), spans[word, 0]
            bit, place = 1, bounds[word]
            while at < spans[word, 1]:
                point, after = decode(data, at)
                if traits[point] == 0:
                    size = _copy(data, at, after, out, size)
                elif traits[point] & 0xFF:
                    letter = letters[place] - 32 * (traits[point] & _UPPER > 0)
                    entry = 3 * letter + (marks[word, ACUTE] & bit > 0)
                    entry += 2 * (marks[word, TILDE] & bit > 0)
                    size = _copy(marked, marked_bounds[entry], marked_bounds[entry + 1], out, size)
                    if marks[word, PUSO] & bit:
                        out[size] = _APOSTROPHE
                        size = max(size + 1, _copy(data, puso_start, puso_stop, out, size))
                    bit, place = bit << 1, place + 1
                at = after
        size, at = _copy(data, at, offsets[line + 1], out, size), offsets[line + 1]
        out_offsets[line + 1] = size
    return out[:size].copy(), out_offsets


@inlined
def kinds_of_mark(letters: Bytes, marks: Longs) -> int:
    """A bit for each kind that the word has."""
    kinds = (marks[ACUTE] > 0) << ACUTE | (marks[PUSO] > 0) << PUSO
    for at, letter in enumerate(letters):
        kinds |= (marks[TILDE] >> at & 1) << (ENYE if letter == _N else TILDE)
    return int(kinds)
