"""How often each language uses each word."""

from collections import Counter, defaultdict
from functools import cache

import numpy as np
import wordfreq

from ysyry.core.compiled import Strings
from ysyry.core.orthography import spelling_keys
from ysyry.core.tokens import WORD, capitalised, tokenize
from ysyry.langid.words import ENGLISH, GUARANI, LANGUAGES, OTHER, SPANISH, prepare
from ysyry.training.langid.data import Source

Frequencies = dict[str, float]

# A word of a post counts for this many words of formal text.
_SOCIAL_WEIGHT = 6
# A word of Guaraní text is Guaraní only if it is this many times commoner there than in Spanish
# and English, plus _CHANCE over the root of its count.
_BORROWING_RATIO = 4
_CHANCE = 100
# A word of a Spanish translation is quoted Guaraní if Guaraní has it this many times as often.
_QUOTING_RATIO = 10
# Most false alarms are real words too rare for the training text. wordfreq's lists have them, and
# each counts as a text of this many words: a tenth of it for the languages that share one class.
_LISTED_WORDS = 5_000_000
LISTED_LANGUAGES = "es pt en id vi fil it fr de ca tr nl ro fi pl sv hu ms".split()


def word_counts(source: Source) -> tuple[Counter[str], Counter[str]]:
    """How often each word occurs, and how often other than as a name is written."""
    tokens = tokenize(Strings.of(source.lines))
    words = prepare(spelling_keys(tokens.forms)).to_list()
    counts = np.bincount(tokens.form_ids, minlength=len(words)).tolist()
    is_name = capitalised(tokens.forms)
    every: Counter[str] = Counter()
    plain: Counter[str] = Counter()
    for form in np.flatnonzero(tokens.form_kinds == WORD).tolist():
        every[words[form]] += counts[form]
        if not is_name[form]:
            plain[words[form]] += counts[form]
    return every, plain


def frequencies(sources: list[Source]) -> list[Frequencies]:
    """By language. Guaraní's are cleared of names and Spanish, and Spanish's of quoted Guaraní."""
    totals: list[Frequencies] = [defaultdict(float) for _ in LANGUAGES]
    not_names: Frequencies = defaultdict(float)
    in_translations: Frequencies = defaultdict(float)
    in_titles: Frequencies = defaultdict(float)
    translated = {source.collection for source in sources if source.language == GUARANI}
    for source in sources:
        every, plain = word_counts(source)
        weight = _SOCIAL_WEIGHT if source.is_social else 1
        if source.is_paraguayan:
            # Of the words that Spanish does not know, only names are sure not to be Guaraní.
            every -= Counter({word: n for word, n in plain.items() if word not in listed("es")})
        _add(totals[source.language], every, weight)
        if source.language == GUARANI:
            _add(not_names, plain, weight)
        elif source.language == SPANISH and source.collection in translated:
            _add(in_translations, every, weight)
            _add(in_titles, every - plain, 1)
    for code in LISTED_LANGUAGES:
        _add(totals[LANGUAGES.index(code) if code in LANGUAGES else OTHER], listed(code), 1)
    guarani, spanish = totals[GUARANI], totals[SPANISH]
    for word, count in in_translations.items():
        uses = not_names.get(word, 0)
        if uses > _QUOTING_RATIO * count:
            spanish[word] -= count
        elif uses > _QUOTING_RATIO and word not in listed("es"):
            # Titles are quoted with their capitals.
            spanish[word] -= in_titles[word]
    lenders = [
        (totals[i], sum(guarani.values()) / sum(totals[i].values())) for i in (SPANISH, ENGLISH)
    ]

    def is_native(word: str, count: float) -> bool:
        borrowed = max(words.get(word, 0) * scale for words, scale in lenders)
        # A topic can make a Spanish word a few times commoner; chance can do more to a rare one.
        return count > 0.1 * guarani[word] and count > borrowed * (
            _BORROWING_RATIO + _CHANCE / count**0.5
        )

    totals[GUARANI] = {word: count for word, count in not_names.items() if is_native(word, count)}
    return totals


def _add(totals: Frequencies, counts: Counter[str] | Frequencies, weight: float) -> None:
    """A word's first occurrence gets no extra weight: it may be an accident."""
    for word, count in counts.items():
        totals[word] += count + (weight - 1) * max(count - 1, 0)


@cache
def listed(code: str) -> Frequencies:
    size = _LISTED_WORDS if code in LANGUAGES else _LISTED_WORDS / 10
    shares = wordfreq.get_frequency_dict(code)
    words = [word for word, share in shares.items() if share * size > 0.1 and word.isalpha()]
    counts: Frequencies = defaultdict(float)
    for word, key in zip(words, prepare(spelling_keys(Strings.of(words))).to_list(), strict=True):
        counts[key] += shares[word] * size
    return counts
