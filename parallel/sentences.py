"""Cuts Guaraní and Spanish text into sentences, with Punkt and a list of abbreviations."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from statistics import median
from typing import Any

from ysyry.parallel.abbreviations import LEADING, OTHERS, STARTERS

_OPENING = "\"“«‘'(\\[¿¡"
_CLOSING = "\"”»’')\\]"
_CAPITAL = "A-ZÁÉÍÓÚÑÃẼĨÕŨỸÂÊÎÔÛÄËÏÖÜŸĀĒĪŌŪ"
# Every character that some reader takes for the end of a line is among these.
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
# A stop, and straight after it the start of a sentence.
_MISSING_SPACE = re.compile(
    rf"[.?!…](?:[{_CLOSING}]{{0,2}})(?=[“«¿¡]\w|[{_OPENING}]{{0,2}}[{_CAPITAL}])"
)
_ADDRESS = re.compile(r"://|www\.|@|^\S*\.(com|org|net|gov|edu|py)\b", re.IGNORECASE)
_STARTS_SENTENCE = re.compile(rf"[-–—{_OPENING}\s]*[^\W_]")
# Any cut that `_is_end` accepts comes after one of these.
_POSSIBLE_END = re.compile(rf"[.?!…][-–—{_CLOSING}{_OPENING} ]*[^\W_a-z]")
_WORD_AND_STOP = re.compile(r"([^\W\d_]{2,})\. \w")
_ENDS_SENTENCE = re.compile(rf"[.?!…:][{_CLOSING}]*$")
_BETWEEN_WORDS = re.compile(r"[^\w.°º]")
# Punkt takes time in the square of a word's length.
_LONGEST_WORD = 200
_OVERLONG = re.compile(rf"(?<!\S)\S{{{_LONGEST_WORD},}}")


def split_sentences(text: str) -> list[str]:
    """A line feed ends a sentence, unless the line was only wrapped.

    Any other white space becomes one space, so that a sentence is one line for every reader.
    """
    return [sentence for paragraph in _paragraphs(text) for sentence in _sentences(paragraph)]


def one_line(text: str) -> str:
    is_plain = text.isprintable() and "  " not in text
    return (text if is_plain else _BLANKS.sub(" ", text)).strip()


def _paragraphs(text: str) -> Iterator[str]:
    for block in re.split(r"\n\s*\n", text):
        lines = [line for line in map(one_line, block.split("\n")) if line]
        if len(lines) < 2:
            yield from lines
            continue
        continued = [
            not _ENDS_SENTENCE.search(line[-8:]) and following[0].islower()
            for line, following in pairwise(lines)
        ]
        # Where many lines run on, the others were wrapped as well, before a name or after `Dr.`.
        width = max(map(len, lines))
        # If the margin is even, a line that stops well short of it is a heading or an end.
        is_even = median(map(len, lines)) > 0.75 * width
        if sum(continued) >= max(len(lines) / 4, 1 if is_even else 2):
            continued = [
                runs_on or not is_even or len(line) + len(following.split()[0]) >= 0.9 * width
                for runs_on, (line, following) in zip(continued, pairwise(lines), strict=True)
            ]
        start = 0
        for end, runs_on in enumerate([*continued, False], start=1):
            if not runs_on:
                yield " ".join(lines[start:end])
                start = end


def _sentences(paragraph: str) -> Iterator[str]:
    """Punkt proposes the cuts. It knows nothing of missing spaces, or of words that lead on."""
    if not _POSSIBLE_END.search(paragraph):
        yield paragraph
        return
    masked = paragraph
    if len(paragraph) >= _LONGEST_WORD:
        masked = _OVERLONG.sub(lambda word: "x" * (len(word[0]) - 2) + word[0][-2:], paragraph)
    cuts = {end for _, end in _punkt().span_tokenize(masked)}
    cuts.update(
        stop.end() for stop in _MISSING_SPACE.finditer(masked) if _lacks_space(masked, stop)
    )
    start = 0
    for cut in sorted(cuts - {len(paragraph)}):
        if _is_end(paragraph, start, cut):
            yield paragraph[start:cut].strip()
            start = cut
    yield paragraph[start:].strip()


def _lacks_space(text: str, stop: re.Match[str]) -> bool:
    before = text[max(stop.start() - _LONGEST_WORD, 0) : stop.start()].rpartition(" ")[2]
    after = text[stop.end() : stop.end() + _LONGEST_WORD].partition(" ")[0]
    # `S.A.` and `EE.UU.` go on with a letter or two and a stop.
    is_acronym = re.match(r"[^\W\d]{1,2}(\.|$)", after) and re.search(r"(^|\W)[A-Z]{1,2}$", before)
    is_address = _ADDRESS.search(f"{before}.{after[:4]}") or re.match(r"[\w.-]+@", after)
    return bool(before) and not is_acronym and not is_address


def _is_end(text: str, start: int, cut: int) -> bool:
    following = _STARTS_SENTENCE.match(text, cut, cut + 20)
    if following is None or following[0][-1].islower():
        return False
    last = text[max(start, cut - 40) : cut]
    if not any(map(str.isalpha, last)):
        return False
    if not last.endswith("."):
        return True
    word = _BETWEEN_WORDS.split(last[:-1].rpartition(" ")[2])[-1]
    is_initial = len(word) == 1 and word.isalpha()
    # `CAP` and `SEN` in capitals are acronyms, unless the whole line is in capitals.
    is_acronym = word.isupper() and "." not in word and not last.isupper()
    return not is_initial and (is_acronym or word.lower().rpartition(".")[2] not in LEADING)


@cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktLanguageVars, PunktParameters, PunktSentenceTokenizer

    class Typography(PunktLanguageVars):  # type: ignore[misc]
        sent_end_chars = (".", "?", "!", "…")
        _re_non_word_chars = rf"(?:[;*:@({{}}?!…{_CLOSING}])"
        re_boundary_realignment = re.compile(rf"[{_CLOSING}]+?(?:\s+|(?=--)|$)")

    class Punkt(PunktSentenceTokenizer):  # type: ignore[misc]
        def text_contains_sentbreak(self, text: str) -> bool:
            """Most stops follow a whole word, which Punkt is slow to find out."""
            found = _WORD_AND_STOP.match(text)
            if found and found[1].lower() not in parameters.abbrev_types:
                return True
            return bool(super().text_contains_sentbreak(text))

    parameters = PunktParameters()
    parameters.abbrev_types = set(LEADING | OTHERS)
    parameters.sent_starters = set(STARTERS)
    return Punkt(parameters, lang_vars=Typography())
