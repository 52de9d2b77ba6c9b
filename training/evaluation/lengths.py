"""Scores against the length of the sentence, after Giossa and Góngora (2021)."""

from bisect import bisect_left
from html import escape

from ysyry.training.evaluation.scoring import Evaluation
from ysyry.training.evaluation.translations import Translations

_BOUNDS = (5, 10, 20, 40)
_BANDS = ("up to 5 words", "6-10 words", "11-20 words", "21-40 words", "over 40 words")
_MOST_DOTS = 5000
_WIDTH, _HEIGHT = 440, 240


def by_length(translations: Translations) -> Translations:
    """With bands of the first reference's length as the domains."""
    bands = [bisect_left(_BOUNDS, len(line.split())) for line in translations.references[0]]
    named = translations._replace(domains=[_BANDS[band] for band in bands])
    return named.only(sorted(range(len(bands)), key=bands.__getitem__))


def scatter_plots(evaluation: Evaluation) -> list[str]:
    """In HTML: for each system, a faint dot for each line."""
    references = evaluation.translations.references[0]
    lengths, every = [len(line.split()) for line in references], len(references) // _MOST_DOTS + 1
    # One runaway line should not squeeze the others into a corner.
    longest = (sorted(lengths)[len(lengths) * 199 // 200] // 20 + 1) * 20
    dots = dict.fromkeys(evaluation.translations.systems, "")
    for row, system, scores in evaluation.sentences():
        if row % every == 0:
            x, y = min(lengths[row] / longest, 1) * _WIDTH, (1 - scores["chrf"] / 100) * _HEIGHT
            dots[system] += f'<circle cx="{x:.0f}" cy="{y:.0f}" r="2.5"/>'
    frame = f'<path d="M0 0V{_HEIGHT}H{_WIDTH}" fill="none" stroke="#1b1b1b"/>'
    for quarter in range(5):
        x, y = _WIDTH * quarter // 4, _HEIGHT * (4 - quarter) // 4
        frame += f'<text x="-8" y="{y + 4}" text-anchor="end">{25 * quarter}</text>'
        frame += f'<text x="{x}" y="{_HEIGHT + 18}">{longest * quarter // 4}</text>'
    frame += f'<text x="{_WIDTH // 2}" y="{_HEIGHT + 36}">Words in the reference</text>'
    return [
        f'<figure><figcaption>{escape(system)}</figcaption><svg role="img" font-size="12" '
        f'aria-label="chrF against length" viewBox="-36 -10 {_WIDTH + 56} {_HEIGHT + 52}">'
        f'<g text-anchor="middle">{frame}</g><g fill="#0072b2" fill-opacity=".25">{each}</g>'
        "</svg></figure>"
        for system, each in dots.items()
    ]
