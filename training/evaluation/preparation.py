"""Optional changes to the lines before they are scored, and a warning when one is needed."""

import unicodedata
from itertools import chain, pairwise
from typing import NamedTuple

from ysyry.core.errors import InputError
from ysyry.training.evaluation.translations import Translations

_COMMON_APOSTROPHES = "'’´ʼ"


class Preparation(NamedTuple):
    normalize: bool = False
    tokenize: bool = False
    lowercase: bool = False
    drop_empty: bool = False
    max_words: int | None = None

    @property
    def steps(self) -> list[str]:
        return [
            name.replace("_", "-") + ("" if value is True else f" {value}")
            for name, value in self._asdict().items()
            if value
        ]


def prepare(translations: Translations, how: Preparation) -> Translations:
    """Only the references decide what is dropped: a system cannot shed a line by failing on it."""
    if how.normalize:
        translations = translations.changed(_normalized)
    if how.tokenize:
        translations = translations.changed(_tokenized)
    if how.lowercase:
        translations = translations.changed(lambda lines: [line.lower() for line in lines])
    if not how.drop_empty and not how.max_words:
        return translations

    def is_kept(line: str) -> bool:
        words = len(line.split())
        return int(how.drop_empty) <= words <= (how.max_words or words)

    beside = zip(*translations.references, strict=True)
    rows = [row for row, lines in enumerate(beside) if all(map(is_kept, lines))]
    if not rows:
        raise InputError(f"no line is left after {', '.join(how.steps)}")
    return translations.only(rows)


def typing_mismatches(translations: Translations) -> list[str]:
    """Differences that a reader does not see, but that make equal words count as errors."""

    wanted = "\n".join(chain(*translations.references))
    usual = max(_COMMON_APOSTROPHES, key=wanted.count)
    found = []
    for name, lines in translations.systems.items():
        given = "\n".join(lines)
        commonest = max(_COMMON_APOSTROPHES, key=given.count)
        for shape in _COMMON_APOSTROPHES if usual in wanted else "":
            if shape in given and (shape not in wanted or commonest == shape != usual):
                found.append(f"{name} writes the apostrophe {shape} and the reference {usual}")
        if unicodedata.is_normalized("NFC", given) != unicodedata.is_normalized("NFC", wanted):
            found.append(f"only one of {name} and the reference writes accents as separate marks")
    return found


def _normalized(lines: list[str]) -> list[str]:
    from ysyry.core.orthography import tidy

    return list(map(tidy, lines))


def _tokenized(lines: list[str]) -> list[str]:
    from ysyry.core.compiled import Strings
    from ysyry.core.tokens import tokenize

    tokens = tokenize(Strings.of(lines))
    words = tokens.forms.to_arrow().take(tokens.form_ids).to_pylist()
    return [" ".join(words[start:stop]) for start, stop in pairwise(tokens.offsets.tolist())]
