"""Rewrites careful text as people type it."""

import random
import re
import unicodedata
from collections.abc import Iterator

from ysyry.core.orthography import ACCENT_RANGE, PUSO_VARIANTS, TILDE

_ACCENTS = f"[{chr(ACCENT_RANGE[0])}-{chr(ACCENT_RANGE[1])}]"
# Every keyboard in Paraguay has ñ, so it is the last mark to go.
_ACCENT = re.compile(f"(?![{TILDE}]){_ACCENTS}|(?<![nN]){TILDE}")
_ACUTE = re.compile("\u0301")
_PUSO = re.compile(f"[{PUSO_VARIANTS}]")
# Guaraní written by ear, with Spanish spelling.
_BY_EAR = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("k(?=[aou])", "c"),
        ("k(?=[ei])", "qu"),
        ("j", "y"),
        ("ch", "sh"),
        ("(?<![cs])h", "j"),
        ("v", "b"),
    )
]


def respellings(word: str, is_guarani: bool) -> Iterator[tuple[str, float]]:
    """The ways to type a decomposed word, each with a rough share of its uses."""
    yield word, 1.0
    if word.isascii() and not is_guarani:
        return
    bare = _ACCENT.sub("", word)
    if not is_guarani:
        yield bare.replace(TILDE, ""), 0.3
        return
    plain = _PUSO.sub("", bare)
    ways = {_ACUTE.sub("", word): 0.3, bare: 0.4, plain: 0.5, plain.replace(TILDE, ""): 0.03}
    for pattern, replacement in _BY_EAR:
        ways.setdefault(pattern.sub(replacement, plain), 0.02)
    yield from ((way, share) for way, share in ways.items() if way != word)


def drawled(word: str) -> Iterator[tuple[str, float]]:
    """With one vowel doubled for effect, which looks like Guaraní's own double vowels."""
    bare = _ACCENT.sub("", word)
    for vowel in re.finditer("[aeiou]", bare):
        yield bare[: vowel.end()] + bare[vowel.start() :], 0.003


def retype(text: str, chance: random.Random) -> str:
    """The text with some of its marks, pusos and capitals lost or changed."""
    if chance.random() < 0.6:
        text = _ACCENT.sub("", unicodedata.normalize("NFD", text))
    if chance.random() < 0.5:
        text = _PUSO.sub("", text)
    case = chance.random()
    if case < 0.3:
        return text.lower()
    if case < 0.34:
        return " ".join(word.capitalize() for word in text.split())
    return text


def fragment(text: str, chance: random.Random, shortest: int, longest: int) -> str:
    words = text.split()
    length = min(chance.randint(shortest, longest), len(words))
    start = chance.randint(0, len(words) - length)
    return " ".join(words[start : start + length])
