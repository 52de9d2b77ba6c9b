"""Derives a word list by the thesis's procedure: frequent in Guaraní, unused in other languages."""

import unicodedata
from collections import Counter, defaultdict

from ysyry.core.compiled import Strings
from ysyry.core.orthography import search_keys
from ysyry.langid.wordlist import LONG_LIST_LETTERS, NOISY_WORDS, SHORT_LIST_FREQUENCY
from ysyry.langid.words import GUARANI
from ysyry.training.langid.vocabulary import LISTED_LANGUAGES, Frequencies, listed

# The thesis's lists have these sizes, and its rules were validated on them.
_LONG_LIST_WORDS, _SHORT_LIST_WORDS = 314, 48
# "Unused" means this many times rarer than in Guaraní, however the word is typed.
_RARITY = 60


def derive(by_language: list[Frequencies]) -> dict[str, int]:
    """Words and their frequencies, scaled so that the short list's cut-off keeps its meaning."""
    rates = [_rates_by_key(words) for words in (*by_language, *map(listed, LISTED_LANGUAGES))]
    words = list(by_language[GUARANI])
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for word, key in zip(words, search_keys(Strings.of(words)).to_list(), strict=True):
        spellings[key][unicodedata.normalize("NFC", word)] += round(by_language[GUARANI][word])
    ours = rates[GUARANI]
    chosen = [
        key
        for key in sorted(ours, key=lambda key: (-ours[key], key))
        if len(key) >= LONG_LIST_LETTERS
        and key.isalpha()
        # Every Guaraní word has a vowel; acronyms may not.
        and not set(key).isdisjoint("aeiouy")
        # The thesis keeps its noisy words in the list, and has a rule for them.
        and (key in NOISY_WORDS or all(ours[key] > _RARITY * r.get(key, 0) for r in rates[1:]))
    ][:_LONG_LIST_WORDS]
    unit = ours[chosen[:_SHORT_LIST_WORDS][-1]] / SHORT_LIST_FREQUENCY if chosen else 1
    return {
        spellings[key].most_common(1)[0][0]: max(int(ours[key] / unit + 1e-9), 1) for key in chosen
    }


def _rates_by_key(words: Frequencies) -> Frequencies:
    total = sum(words.values())
    rates: Frequencies = defaultdict(float)
    for key, count in zip(
        search_keys(Strings.of(list(words))).to_list(), words.values(), strict=True
    ):
        rates[key] += count / total
    return rates
