"""An evaluation as one HTML page, with no scripts and nothing to fetch."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from ysyry.training.evaluation.lengths import scatter_plots
from ysyry.training.evaluation.metrics import COMBINED, decimals
from ysyry.training.evaluation.scoring import SIGNIFICANCE, Estimate, Evaluation, Result

# Okabe and Ito's colours. Each bar has its system's name too.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999")
_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Translation scores</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1b1b; background: #fff;
  max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.2rem 0 .3rem }
p { max-width: 50rem; margin: .3rem 0 1rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; padding-bottom: .3rem }
th, td { padding: .1rem .5rem; text-align: right; white-space: nowrap }
th[scope^=row], .name { text-align: left; vertical-align: top; white-space: normal }
th[scope=row] { font-weight: 400 }
bdi { display: block; width: max-content; max-width: 11rem; overflow-wrap: anywhere }
tbody { border-top: 1px solid #ccc }
small { color: #595959; font-weight: 400 }
code { overflow-wrap: anywhere }
.wide { overflow-x: auto }
.charts { display: grid; gap: 1.8rem 3rem; align-items: start;
  grid-template-columns: repeat(auto-fill, minmax(min(30rem, 100%), 1fr)) }
.charts table { font-size: 13px; break-inside: avoid }
.bar { width: 100% }
svg { display: block; width: 100%; min-width: 4rem; height: 18px; overflow: visible }
figure { margin: 0 }
figcaption { font-weight: 600; overflow-wrap: anywhere }
figure svg { height: auto }
line { stroke: #1b1b1b }
</style></head><body>
<h1>Translation scores</h1>
"""


def cell(metric: str, estimate: Estimate) -> str:
    """The score, and half its interval's width."""
    places = decimals(metric)
    text = f"{estimate.value:.{places}f}"
    if estimate.interval:
        text += f" ±{(estimate.interval[1] - estimate.interval[0]) / 2:.{places}f}"
    return text


def notes(evaluation: Evaluation, steps: Sequence[str]) -> list[str]:
    """What a reader of the scores has to be told."""
    settings, found = evaluation.settings, []
    if steps:
        found.append(f"Before scoring: {', '.join(steps)}.")
    if settings.resamples:
        found.append(
            f"± is half a 95% interval, from {settings.resamples:,} resamples of the lines "
            f"(seed {settings.seed})."
        )
    if settings.resamples and len(evaluation.translations.systems) > 1:
        found.append(
            f"* differs from {evaluation.results[0].system}: paired bootstrap, p < {SIGNIFICANCE}."
        )
    return found


def html_report(evaluation: Evaluation, steps: Sequence[str] = ()) -> str:
    results, titles = evaluation.results, evaluation.titles
    compared = [result for result in results if result.differences]
    parts = [_HEAD, f"<p>{escape(' '.join(notes(evaluation, steps)))}"]
    parts += [" The best score of each domain is in bold.</p>" if compared else "</p>"]
    parts += [_table(evaluation), '<h2>Metrics by domain</h2><div class="charts">']
    parts += [_chart(evaluation, results, metric, False) for metric in titles]
    if compared:
        parts += [
            f"</div><h2>Differences from {escape(results[0].system)}</h2>",
            "<p>Each system's score minus that one's. A whisker is the 95% interval of the "
            "difference. The p-values are not corrected for the number of comparisons.</p>"
            if evaluation.settings.resamples
            else "",
            '<div class="charts">',
            *(_chart(evaluation, compared, metric, True) for metric in titles),
        ]
    if "chrf" in titles:
        parts += [f"</div><h2>{escape(titles['chrf'])} of each line, by its length</h2>"]
        parts += ['<div class="charts">', *scatter_plots(evaluation)]
    parts += ["</div><h2>Signatures</h2><ul>"]
    parts += [f"<li><code>{escape(each)}</code></li>" for each in evaluation.signatures.values()]
    if COMBINED in titles:
        parts += [f"<li>{titles[COMBINED]} takes all three on a scale of 0 to 1.</li>"]
    return "\n".join([*parts, "</ul></body></html>\n"])


def _table(evaluation: Evaluation) -> str:
    best: dict[tuple[str, str], float] = {}
    for result in evaluation.results:
        for metric, estimate in result.scores.items():
            choose, key = min if metric == "ter" else max, (result.domain, metric)
            best[key] = choose(best.get(key, estimate.value), estimate.value)

    def cells(result: Result) -> str:
        found = f"<td>{result.lines:,}</td>"
        for metric, estimate in result.scores.items():
            value, _, spread = cell(metric, estimate).partition(" ")
            is_best = estimate.value == best[result.domain, metric]
            if is_best and len(evaluation.translations.systems) > 1:
                value = f"<b>{value}</b>"
            is_marked = result.differences.get(metric, estimate).is_significant
            star = f'<span style="visibility: {"visible" if is_marked else "hidden"}">*</span>'
            found += f"<td>{value} <small>{spread}</small>{star}</td>"
        return found

    heads = "".join(f"<th>{escape(title)}</th>" for title in evaluation.titles.values())
    rows = _rows(evaluation.results, list(map(cells, evaluation.results)))
    return (
        '<div class="wide"><table><thead><tr><th class="name">Domain</th>'
        f'<th class="name">System</th><th>Lines</th>{heads}</tr></thead>{rows}</table></div>'
    )


def _chart(evaluation: Evaluation, results: list[Result], metric: str, is_difference: bool) -> str:
    estimates = [(each.differences if is_difference else each.scores)[metric] for each in results]
    reach = [0.0, *(end for each in estimates for end in (each.value, *(each.interval or ())))]
    least, width = min(reach), max(reach) - min(reach) or 1.0
    systems = list(evaluation.translations.systems)

    def x(value: float) -> str:
        return f"{100 * (value - least) / width:.2f}%"

    def cells(result: Result, estimate: Estimate) -> str:
        colour = _COLOURS[systems.index(result.system) % len(_COLOURS)]
        shapes = (
            f'<rect x="{x(min(estimate.value, 0))}" width="{x(least + abs(estimate.value))}" '
            f'y="2" height="14" fill="{colour}"/><line x1="{x(0)}" x2="{x(0)}" y1="-2" y2="20"/>'
        )
        if estimate.interval:
            low, high = map(x, estimate.interval)
            shapes += f'<line x1="{low}" x2="{high}" y1="9" y2="9"/>'
            shapes += "".join(f'<line x1="{at}" x2="{at}" y1="5" y2="13"/>' for at in (low, high))
        label = f"<td>{estimate.value:{'+' if is_difference else ''}.{decimals(metric)}f}</td>"
        if estimate.p is not None:
            chance = f"p = {estimate.p:.3f}" if estimate.p >= 0.0005 else "p &lt; 0.001"
            label += f"<td><small>{chance}</small>{'*' * estimate.is_significant}</td>"
        return f'<td class="bar"><svg aria-hidden="true">{shapes}</svg></td>{label}'

    direction = "lower" if metric == "ter" else "higher"
    caption = f"{escape(evaluation.titles[metric])} <small>({direction} is better)</small>"
    rows = _rows(results, list(map(cells, results, estimates)))
    return f"<table><caption>{caption}</caption>{rows}</table>"


def _rows(results: list[Result], cells: list[str]) -> str:
    """A group of rows for each domain, each row named for its system."""
    html = ""
    for domain, group in groupby(zip(results, cells, strict=True), lambda row: row[0].domain):
        rows = [f'<th scope="row"><bdi>{escape(r.system)}</bdi></th>{rest}' for r, rest in group]
        head = f'<th scope="rowgroup" rowspan="{len(rows)}"><bdi>{escape(domain)}</bdi></th>'
        html += f"<tbody><tr>{head}{'</tr><tr>'.join(rows)}</tr></tbody>\n"
    return html
