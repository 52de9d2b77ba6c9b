"""The word-list filter of Giossa and Góngora (2021), sections 3.2.2 and 3.2.3."""

import csv
import hashlib
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from ysyry.core.arrays import Bytes, Flags, Ints, Longs
from ysyry.core.compiled import Strings, kernel
from ysyry.core.errors import InputError
from ysyry.core.lookup import ABSENT, Lookup
from ysyry.core.orthography import TILDE, search_keys, spelling_keys
from ysyry.core.tokens import WORD, Tokens
from ysyry.langid.model import SHIPPED

WORDLIST_FILE = "wordlist.csv"
LONG_LIST_LETTERS = 3
SHORT_LIST_FREQUENCY = 11
NOISY_WORDS = ("ary", "ara", "guasu")
CATEGORIES = ("A", "B", "C")
A, B, C, NO_CATEGORY = range(4)

_MOST_BYTES = 64 * 2**20
_TILDE_FIRST, _TILDE_SECOND = TILDE.encode()


class WordList:
    """A word matches whatever its case, accents and pusos, and with its nasal marks left off.

    A nasal mark that the list's word lacks makes another word: `arã` is not `ara`.
    """

    def __init__(self, frequencies: Mapping[str, int]) -> None:
        self.long_list = [word for word in frequencies if _letters(word) >= LONG_LIST_LETTERS]
        self.short_list = [w for w in self.long_list if frequencies[w] >= SHORT_LIST_FREQUENCY]
        self.version = hashlib.sha256("\n".join(self.long_list).encode()).hexdigest()[:12]
        words = Strings.of(self.long_list)
        keys, is_nasal = search_keys(words).to_list(), _has_tilde(*spelling_keys(words)).tolist()
        entries = {
            pair: number
            for number, pair in enumerate(dict.fromkeys(zip(keys, is_nasal, strict=True)))
        }
        distinct = list(dict.fromkeys(keys))
        self._keys = Lookup.of(Strings.of(distinct))
        # For each key, the entry that a word means without a nasal mark, and with one.
        self._entries = np.array(
            [
                (
                    entries.get((key, False), entries.get((key, True))),
                    entries.get((key, True), ABSENT),
                )
                for key in distinct
            ]
            + [(ABSENT, ABSENT)],
            np.int32,
        )
        self._is_noisy = np.array(
            [key in NOISY_WORDS and not nasal for key, nasal in entries], np.bool_
        )

    def judge(self, tokens: Tokens, is_local: Flags) -> tuple[Bytes, Ints]:
        """Each text's category, and how many different words of the long list it has."""
        places = self._keys.find(search_keys(tokens.forms))
        is_nasal = _has_tilde(*spelling_keys(tokens.forms))
        entries = self._entries[places, is_nasal.view(np.uint8)]
        entries[tokens.form_kinds != WORD] = ABSENT
        return _categorise(tokens.offsets, tokens.form_ids, entries, self._is_noisy, is_local)


def load_wordlist(path: Path) -> WordList:
    """Lines of `word,frequency`, as the thesis published them, or of words alone."""
    path = path / WORDLIST_FILE if path.is_dir() else path
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > _MOST_BYTES:
        raise InputError(f"{path} is over the limit of {_MOST_BYTES:,} bytes for a word list")
    try:
        lines = data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8; save the word list as UTF-8") from error
    rows = [
        (number, cells)
        for number, line in enumerate(lines, start=1)
        if (
            cells := [
                c.strip()
                for c in next(csv.reader([re.sub("[;\t]", ",", line[:1000])]), [])
                if c.strip()
            ]
        )
    ]
    # Above the first frequency stand only titles and a header.
    counted = [i for i, (_, cells) in enumerate(rows) if len(cells) > 1 and cells[1].isdecimal()]
    frequencies: dict[str, int] = {}
    for number, (word, *rest) in rows[counted[0] if counted else 0 :]:
        if len(rest) != bool(counted) or (rest and not rest[0].isdecimal()) or " " in word:
            raise InputError(
                f"{path}, line {number}: expected a word{' and its frequency' * bool(counted)}"
            )
        word = "".join(c for c in unicodedata.normalize("NFC", word) if c.isprintable())
        frequencies[word] = frequencies.get(word, 0) + int(
            rest[0] if rest else SHORT_LIST_FREQUENCY
        )
    wordlist = WordList(frequencies)
    if not wordlist.long_list:
        raise InputError(f"{path} has no word of {LONG_LIST_LETTERS} letters or more")
    return wordlist


@cache
def shipped_wordlist() -> WordList:
    return load_wordlist(SHIPPED)


def _letters(word: str) -> int:
    """The puso is a letter of the Guaraní alphabet; a combining tilde is not."""
    return sum(not unicodedata.combining(character) for character in word)


@kernel
def _has_tilde(data: Bytes, offsets: Longs) -> Flags:
    found = np.zeros(len(offsets) - 1, np.bool_)
    for word in range(len(found)):
        for at in range(offsets[word], offsets[word + 1] - 1):
            found[word] |= (data[at] == _TILDE_FIRST) & (data[at + 1] == _TILDE_SECOND)
    return found


@kernel
def _categorise(
    offsets: Longs, form_ids: Ints, entries: Ints, is_noisy: Flags, is_local: Flags
) -> tuple[Bytes, Ints]:
    categories = np.full(len(is_local), NO_CATEGORY, np.uint8)
    counts = np.zeros(len(is_local), np.int32)
    last_seen_in = np.full(len(is_noisy), -1, np.int64)
    for text in range(len(is_local)):
        count = noisy = 0
        for token in range(offsets[text], offsets[text + 1]):
            entry = entries[form_ids[token]]
            if entry != ABSENT and last_seen_in[entry] != text:
                last_seen_in[entry] = text
                count, noisy = count + 1, noisy + is_noisy[entry]
        counts[text] = count
        if not is_local[text]:
            categories[text] = A if count >= 4 else C if count == 3 else NO_CATEGORY
        elif count >= 2:
            categories[text] = A if count >= 3 else B
        elif count == 1 and not noisy:
            categories[text] = C
    return categories, counts
