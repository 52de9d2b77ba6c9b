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
from ysyry.core.tokens import WORD, Tokens, split
from ysyry.langid.model_file import SHIPPED

WORDLIST_FILE = "wordlist.csv"
LONG_LIST_LETTERS = 3
SHORT_LIST_FREQUENCY = 11
NOISY_WORDS = ("ary", "ara", "guasu")
CATEGORIES = ("A", "B", "C")
A, B, C, NO_CATEGORY = range(4)

_MOST_BYTES = 16 * 2**20
# A title or a header above the first word.
_HEADING = re.compile(r"^(words?|palabras?|tokens?)$|[ =]", re.IGNORECASE)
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
            ],
            np.int32,
        ).reshape(-1, 2)
        self._is_noisy = np.array(
            [key in NOISY_WORDS and not nasal for key, nasal in entries], np.bool_
        )

    def judge(self, tokens: Tokens, is_local: Flags) -> tuple[Bytes, Ints]:
        """Each text's category, and how many different words of the long list it has."""
        places = self._keys.find(search_keys(tokens.forms))
        found = np.flatnonzero((places != ABSENT) & (tokens.form_kinds == WORD))
        is_nasal = _has_tilde(*spelling_keys(Strings.of(tokens.forms.to_arrow().take(found))))
        entries = np.full(len(places), ABSENT, np.int32)
        entries[found] = self._entries[places[found], is_nasal.view(np.uint8)]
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
        place = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {place}: not UTF-8; save the word list as UTF-8") from error
    frequencies: dict[str, int] = {}
    widths = set()
    for number, line in enumerate(lines, start=1):
        visible = "".join(filter(str.isprintable, re.sub("[;\t]", ",", line[:1000])))
        cells = [cell.strip() for cell in next(csv.reader([visible]), []) if cell.strip()]
        if not cells or (not frequencies and _HEADING.search(cells[0])):
            continue
        word, *rest = cells
        widths.add(len(cells))
        count = re.fullmatch(r"(\d{1,18})(\.0*)?", rest[0] if rest else str(SHORT_LIST_FREQUENCY))
        if not count or len(widths) > 1 or [token.kind for token in split(word)] != ["word"]:
            raise InputError(
                f"{path}, line {number}: expected a word and its frequency, or words alone"
            )
        word = unicodedata.normalize("NFC", word)
        frequencies[word] = frequencies.get(word, 0) + int(count[1])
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
