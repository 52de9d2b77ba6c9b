"""Translates translations back, to show what two passes do to a text."""

from collections.abc import Sequence
from typing import NamedTuple

from ysyry.core.orthography import tidy
from ysyry.training.evaluation import Settings, Translations, evaluate
from ysyry.training.translator.recipe import Language
from ysyry.training.translator.translating import Translator


class Returned(NamedTuple):
    back: str
    chrf: float


def round_trip(
    translator: Translator,
    originals: Sequence[str],
    translations: Sequence[str],
    language: Language,
    beam: int,
) -> list[Returned]:
    """`language` is that of the originals."""
    returned = translator.translate(translations, language, beam)
    both = Translations.of({"": returned}, list(map(tidy, originals)))
    scores = evaluate(both, Settings(("chrf",), resamples=0)).sentences()
    return [Returned(returned[row], round(each["chrf"], 1)) for row, _, each in scores]
