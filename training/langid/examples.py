"""Labelled texts for the network that weighs the words: real lines, retyped, cut and mixed."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Floats
from ysyry.core.compiled import Strings
from ysyry.core.lookup import ABSENT, Lookup
from ysyry.core.orthography import spelling_keys
from ysyry.core.tokens import WORD, tokenize
from ysyry.langid.words import ENGLISH, GUARANI, OTHER, PORTUGUESE, SPANISH, prepare
from ysyry.training.langid.data import Source, select
from ysyry.training.langid.typing_habits import fragment, retype
from ysyry.training.langid.vocabulary import Frequencies

# Guaraní's share of the training weight, which is the prior that `score` is calibrated for.
GUARANI_PRIOR = 0.05
# How the weight of each side is divided among its kinds of example.
_GUARANI_KINDS = {"post": 0.5, "formal": 0.2, "fragment": 0.15, "borrowing": 0.15}
_OTHER_KINDS = {
    "near post": 0.45,
    "far post": 0.2,
    "formal": 0.15,
    "fragment": 0.149,
    "borrowing": 0.05,
    "names": 0.001,
}


class Example(NamedTuple):
    text: str
    is_guarani: bool
    kind: str


def telling_words(by_language: list[Frequencies]) -> Lookup:
    """Words that make a fragment Guaraní: seen more than once, and seldom in other languages."""
    sizes = [sum(words.values()) or 1 for words in by_language]
    rivals = [
        (by_language[i], sizes[GUARANI] / sizes[i]) for i in (SPANISH, PORTUGUESE, ENGLISH, OTHER)
    ]
    telling = [
        word
        for word, count in by_language[GUARANI].items()
        if len(word) >= 3
        and (count > 4 or not word.isalpha())
        and all(count > 15 * ratio * words.get(word, 0) for words, ratio in rivals)
    ]
    return Lookup.of(Strings.of(telling))


def examples(sources: list[Source], telling: Lookup, seed: int) -> list[Example]:
    chance = random.Random(seed)
    running = [source for source in sources if source.is_running_text]
    guarani = [source for source in running if source.language == GUARANI]
    other = [_cleared(source, telling) for source in running if source.language != GUARANI]
    candidates = list(_guarani_examples(guarani, chance))
    counts = _telling_counts([example.text for example in candidates], telling)
    return [
        *(example for example, count in zip(candidates, counts, strict=True) if count),
        *_other_examples(other, chance),
        *_borrowings(guarani, other, telling, chance),
    ]


def weights(labelled: list[Example]) -> Floats:
    kinds = np.array([f"{example.is_guarani} {example.kind}" for example in labelled])
    result = np.zeros(len(labelled), np.float32)
    for is_guarani, shares, prior in (
        (True, _GUARANI_KINDS, GUARANI_PRIOR),
        (False, _OTHER_KINDS, 1 - GUARANI_PRIOR),
    ):
        for kind, share in shares.items():
            members = kinds == f"{is_guarani} {kind}"
            result[members] = prior * share / max(members.sum(), 1)
    return result


def _cleared(source: Source, telling: Lookup) -> Source:
    if not source.is_paraguayan:
        return source
    return select(source, [count == 0 for count in _telling_counts(source.lines, telling)])


def _guarani_examples(sources: list[Source], chance: random.Random) -> Iterator[Example]:
    for source in sources:
        kind, copies = ("post", 4) if source.is_social else ("formal", 1)
        for line in source.lines:
            yield Example(line, True, kind)
            for _ in range(copies):
                yield Example(retype(line, chance), True, kind)
            for _ in range(copies * copies):
                yield Example(retype(fragment(line, chance, 1, 8), chance), True, "fragment")


def _other_examples(sources: list[Source], chance: random.Random) -> Iterator[Example]:
    for source in sources:
        kind = "formal"
        if source.is_social:
            kind = "far post" if source.language == OTHER else "near post"
        for line in source.lines:
            yield Example(line, False, kind)
            yield Example(retype(line, chance), False, kind)
            yield Example(retype(fragment(line, chance, 1, 6), chance), False, "fragment")


def _borrowings(
    guarani: list[Source], other: list[Source], telling: Lookup, chance: random.Random
) -> Iterator[Example]:
    """Spanish with a word or two put in: Guaraní ones make it Jopara, others and names do not."""
    hosts = [line for s in other if s.language == SPANISH for line in s.lines]
    posts = [line for s in guarani if s.is_social for line in s.lines]
    pieces = [
        fragment(line, chance, 1, 2).lower()
        for line in posts or [line for s in guarani for line in s.lines]
        for _ in range(12)
    ]
    pieces = [piece for piece, n in zip(pieces, _telling_counts(pieces, telling), strict=True) if n]
    single_words = [piece for piece in pieces if " " not in piece]
    foreign = [line for s in other if s.language != SPANISH for line in s.lines]
    if not hosts or not foreign:
        return
    for piece in pieces:
        decoy = fragment(chance.choice(foreign), chance, 1, 2).lower()
        for inserted, is_guarani in ((piece, True), (decoy, False)):
            words = fragment(chance.choice(hosts), chance, 1, 16).split()
            words.insert(chance.randint(0, len(words)), inserted)
            yield Example(retype(" ".join(words), chance), is_guarani, "borrowing")
        # Paraguay's places, firms and clubs have Guaraní names.
        words = chance.choice(hosts).split()[:30]
        if single_words and sum(map(str.islower, words)) >= 8:
            for name in chance.choices(single_words, k=chance.randint(1, 3)):
                words.insert(chance.randint(1, len(words)), name.capitalize())
            yield Example(" ".join(words), False, "names")


def _telling_counts(texts: list[str], telling: Lookup) -> list[int]:
    tokens = tokenize(Strings.of(texts))
    known = telling.find(prepare(spelling_keys(tokens.forms))) != ABSENT
    hits = (known & (tokens.form_kinds == WORD))[tokens.form_ids]
    counts: list[int] = np.diff(np.concatenate(([0], hits.cumsum()))[tokens.offsets]).tolist()
    return counts
