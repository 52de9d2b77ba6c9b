"""What is known of the standard language: its words, their frequencies and their look."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property, lru_cache
from itertools import islice

import wordfreq

from ysyry.core.compiled import Strings
from ysyry.core.errors import InputError
from ysyry.core.orthography import search_keys
from ysyry.spelling.rules import EDGE

_LISTED_WORDS = 150_000
_MODELLED_WORDS = 60_000
_ORDER = 6
_DISCOUNT = 0.8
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
        self._log_shares: dict[str, float] = {}
        # Each form proposed for a word is compared with the word itself.
        self.look = lru_cache(256)(self._look)

    @cached_property
    def prefixes(self) -> set[str]:
        words = (*self.listed, *self.own)
        return {word[:size] for word in words for size in range(len(word) + 1)}

    @cached_property
    def behind_twin(self) -> dict[str, float]:
        """How much rarer a word is than the commonest with the same letters but other accents."""
        twins = search_keys(Strings.of(list(self.listed))).to_list()
        commonest: dict[str, float] = {}
        return {
            word: commonest.setdefault(twin, zipf) - zipf
            for (word, zipf), twin in zip(self.listed.items(), twins, strict=True)
        }

    def _look(self, word: str) -> float:
        """The log-probability of its letters."""
        return sum(self.log_share(word[:at], letter) for at, letter in enumerate(word + EDGE))

    def log_share(self, before: str, letter: str) -> float:
        """Of this letter, or EDGE, after a word's beginning."""
        gram = (EDGE + before + letter)[-_ORDER:]
        if gram not in self._log_shares:
            if len(self._log_shares) > 2**20:
                self._log_shares.clear()
            counts, totals, kinds = self._grams
            share = 0.01
            for start in reversed(range(len(gram))):
                if total := totals.get(history := gram[start:-1]):
                    kept = max(counts.get(gram[start:], 0) - _DISCOUNT, 0)
                    share = (kept + _DISCOUNT * kinds[history] * share) / total
            self._log_shares[gram] = math.log(share)
        return self._log_shares[gram]

    @cached_property
    def _grams(self) -> tuple[dict[str, int], dict[str, int], dict[str, int]]:
        """Counts of letter n-grams, and for each history its total and its different sequels."""
        listed = (w for w in islice(self.listed, _MODELLED_WORDS) if self.behind_twin[w] < 1)
        texts = [EDGE + word + EDGE for word in (listed if self.listed else self.own)]
        counts = Counter(
            text[at : at + size]
            for text in texts
            for size in range(1, _ORDER + 1)
            for at in range(size == 1, len(text) - size + 1)
        )
        totals: dict[str, int] = defaultdict(int)
        for gram, count in counts.items():
            totals[gram[:-1]] += count
        return counts, totals, Counter(gram[:-1] for gram in counts)
