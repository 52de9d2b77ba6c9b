"""What is known of the standard language: its words, their frequencies and their look."""

import math
from collections.abc import Collection, Iterable
from functools import cache, cached_property, lru_cache
from itertools import islice

import wordfreq

from ysyry.core.compiled import Strings
from ysyry.core.errors import InputError
from ysyry.core.lookup import Lookup
from ysyry.core.orthography import search_keys
from ysyry.spelling.beam import beginnings_of
from ysyry.spelling.letters import LetterModel

_LISTED_WORDS = 150_000
_MODELLED_WORDS = 60_000
# Fewer words than this, or a smaller share of them in a list, do not tell a language.
_LEAST_WORDS, _LEAST_COVERAGE = 100, 0.6


def detect_language(words: Collection[str]) -> str | None:
    """The wordfreq language whose list has most of these words, if it has enough of them."""
    lowered = {word.lower() for word in words}
    if len(lowered) < _LEAST_WORDS:
        return None
    # Read past wordfreq's cache, which would keep all the lists.
    found = {
        code: sum(len(lowered.intersection(band)) for band in wordfreq.read_cBpack(path))
        for code, path in sorted(wordfreq.available_languages("small").items())
    }
    best = max(found, key=found.__getitem__)
    return best if found[best] >= _LEAST_COVERAGE * len(lowered) else None


def check_language(code: str) -> str:
    if code not in (codes := sorted(wordfreq.available_languages())):
        raise InputError(f"there is no word list for {code!r}; the codes are {' '.join(codes)}")
    return code


@cache
def listed_words(code: str | None) -> dict[str, float]:
    """Lower case, the commonest first, with frequencies on the Zipf scale: log10 per billion."""
    shares = wordfreq.get_frequency_dict(check_language(code)) if code else {}
    return {
        word: 9 + math.log10(share)
        for word, share in islice(shares.items(), _LISTED_WORDS)
        if word.isalpha()
    }


class Standard:
    """A language's list together with some words of the user's own, all in lower case."""

    def __init__(self, language: str | None, own: Iterable[str]) -> None:
        self.listed = listed_words(language)
        # A word that is as common in another language is probably a name.
        self.abroad = listed_words(language and ("de" if language == "en" else "en"))
        self.own = list(dict.fromkeys(word.lower() for word in own))
        # Each form proposed for a word is compared with the word itself.
        self.look = lru_cache(256)(lambda word: self.letters.look(word))

    @cached_property
    def beginnings(self) -> Lookup:
        return beginnings_of((*self.listed, *self.own))

    @cached_property
    def behind_twin(self) -> dict[str, float]:
        """How much rarer a word is than the commonest with the same letters but other accents."""
        twins = search_keys(Strings.of(list(self.listed))).to_list()
        commonest: dict[str, float] = {}
        return {
            word: commonest.setdefault(twin, zipf) - zipf
            for (word, zipf), twin in zip(self.listed.items(), twins, strict=True)
        }

    @cached_property
    def letters(self) -> LetterModel:
        listed = (w for w in islice(self.listed, _MODELLED_WORDS) if self.behind_twin[w] < 1)
        return LetterModel.of(listed if self.listed else self.own)
