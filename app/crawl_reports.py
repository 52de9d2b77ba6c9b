"""Writes what the crawls found."""

from typing import TYPE_CHECKING, Any

import click

from ysyry.app import terminal

if TYPE_CHECKING:
    from ysyry.producers.web.crawl import Report

_COUNTS = ("new", "changed", "unchanged", "undated")
_YIELD = ("pages", "guarani_pages", "guarani_words", "words")


def show_site(report: "Report", as_json: bool) -> None:
    from ysyry.stream_processors.tally import by_reason

    counts = {"requests": report.requests} | {name: report.counts[name] for name in _COUNTS}
    if as_json:
        troubles = {"failures": dict(report.failures), "problems": report.problems}
        click.echo(terminal.as_json({"site": report.site, **counts, **troubles}))
    else:
        shown = terminal.listed(counts | {"failed": by_reason(report.failures)})
        click.echo(terminal.one_line(f"{report.site}: {shown}"))
    for example in report.examples.values():
        terminal.note(f"{report.site}: {example}")
    for problem in report.problems:
        terminal.note(f"{report.site} is not yielding: {problem}")


def count_in_metrics(report: "Report") -> None:
    from ysyry.core import metrics
    from ysyry.producers import source_health

    for reason, count in report.failures.items():
        metrics.PAGE_FAILURES.labels(report.site, reason).inc(count)
    metrics.count_sources({report.site: report.counts["new"] + report.counts["changed"]})
    if report.problems:
        source_health.failed(report.site, "; ".join(report.problems))
    else:
        source_health.succeeded(report.site)


def show_page(page: dict[str, Any], as_json: bool) -> None:
    if as_json:
        lines = [terminal.as_json(page)]
    elif page["kind"] == "listing":
        lines = [f"listing {page['url']}: {page['new_links']} new links"]
    else:
        methods = page["methods"]
        lines = [
            f"article {page['url']}",
            f"  language: {page['language'] or 'not declared'}, identified as {page['label']}",
            f"  title ({methods['title']}): {page['title'] or ''}",
            f"  time ({methods['time']}): {page['time'] or ''}",
            f"  translations ({methods['translations']}): {' '.join(page['translations'])}",
            f"  body ({methods['body']}):",
            *(f"    {paragraph}" for paragraph in page["body"]),
        ]
    click.echo("\n".join(map(terminal.one_line, lines)))


def show_ranking(reports: list["Report"], as_json: bool) -> None:
    if not as_json:
        click.echo("\t".join(("domain", *_YIELD, "bilingual")))
    for report in sorted(reports, key=lambda r: (-r.counts["guarani_words"], r.site)):
        counts = {name: report.counts[name] for name in _YIELD}
        is_bilingual = bool(report.counts["bilingual"])
        row = {"domain": report.site, **counts, "bilingual": is_bilingual}
        troubles = {"failures": report.failures, "problems": report.problems}
        cells = (report.site, *counts.values(), "yes" if is_bilingual else "no")
        terminal.show_row(row | troubles, cells, as_json)
        for problem in report.problems or ([] if counts["pages"] else report.examples.values()):
            terminal.note(f"{report.site}: {problem}")
