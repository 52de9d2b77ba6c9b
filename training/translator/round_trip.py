"""Scores what comes back when translations are translated again."""

from collections.abc import Sequence

from ysyry.core.orthography import tidy
from ysyry.training.evaluation import Settings, Translations, evaluate


def chrf_by_line(originals: Sequence[str], returned: list[str]) -> list[float]:
    both = Translations.of({"": returned}, list(map(tidy, originals)))
    scores = evaluate(both, Settings(("chrf",), resamples=0)).sentences()
    return [round(each["chrf"], 1) for *_, each in scores]
