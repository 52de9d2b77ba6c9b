"""Commands on a corpus that exists: stats, pairs, rejects and reprocess."""

from pathlib import Path

import click

from ysyry.app import options, terminal


@click.command()
@options.corpus
@options.as_json
def stats(location: str, as_json: bool) -> None:
    """Count what the corpus holds."""
    from ysyry.storage import activity
    from ysyry.storage.corpus import Corpus

    corpus = Corpus(location)
    terminal.show_figures(corpus.stats() | activity.summary(corpus), as_json)


@click.command()
@click.option("--review", is_flag=True, help="List the articles that have no partner instead.")
@options.corpus
@options.as_json
def pairs(review: bool, location: str, as_json: bool) -> None:
    """List the article pairs, each with its method and score.

    Writes site, day, method, score, and the id and title of each side, with tabs between them.
    """
    from ysyry.storage.corpus import Corpus
    from ysyry.storage.news import listed_pairs

    corpus = Corpus(location)
    with corpus.explaining_errors():
        rows = listed_pairs(corpus.news(), review)
    for row in rows:
        terminal.show_row(row, row.values(), as_json)


@click.command()
@options.corpus
@options.as_json
def rejects(location: str, as_json: bool) -> None:
    """List the input that could not be read. With --json, each record comes with its raw text."""
    from ysyry.storage.corpus import Corpus

    for row in Corpus(location).rejected():
        shown = (f"{row['origin']}:{row['position']}", row["reason"], row["detail"] or "")
        terminal.show_row(row, shown, as_json)


@click.command()
@options.filtering
@options.corpus
@options.as_json
def reprocess(
    mode: str, model: Path | None, wordlist: Path | None, location: str, as_json: bool
) -> None:
    """Judge the stored documents again.

    Uses this release's model, or another. A document that is no longer Guaraní is labelled `other`
    and left out of exports.
    """
    from ysyry.storage.corpus import Corpus
    from ysyry.stream_processors.reprocess import reprocess as run

    counts = run(Corpus(location), options.language_filter(mode, model, wordlist))
    click.echo(terminal.as_json(counts) if as_json else terminal.listed(counts))
