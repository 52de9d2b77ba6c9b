"""`ysyry search`, `concordance` and `frequencies`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from ysyry.app import options, terminal

if TYPE_CHECKING:
    from ysyry.storage.search.query import Query, Searcher

_querying = options.together(
    click.argument("words", metavar="[QUERY]", nargs=-1),
    click.option("--guarani", metavar="QUERY", help="Sentence pairs with this in their Guaraní."),
    click.option("--spanish", metavar="QUERY", help="Sentence pairs with this in their Spanish."),
    click.option("--exact", is_flag=True, help="Case, accents and apostrophes count."),
    click.option(
        "--limit",
        default=20,
        type=click.IntRange(0, 10**12),
        metavar="N",
        help="At most this many.",
    ),
    click.option("--kind", type=click.Choice(["document", "sentence_pair"]), help="Only these."),
    options.filters,
    options.corpus,
    options.as_json,
)


@click.command()
@_querying
@options.elasticsearch(required=False)
@click.option("--facets", is_flag=True, help="Count the hits by kind, label, source and category.")
@click.option("--highlights", is_flag=True, help="Mark the matches; in JSON, give their spans.")
def search(
    location: str, url: str | None, as_json: bool, facets: bool, highlights: bool, **asked: Any
) -> None:
    """Find documents and sentence pairs, newest first.

    A hit has every word of QUERY, and words in double quotes must stand together. Uses the index if
    a search server is set, and otherwise the corpus itself.
    """
    from dataclasses import replace

    from ysyry.storage.search.query import all_hits

    query = _query(**asked)
    searcher = _open_searcher(location, url)
    if facets:
        page = searcher.page(replace(query, limit=0), counts=True)
        terminal.show_figures({"total": page.total, **(page.facets or {})}, as_json)
        return
    hit = None
    for hit in all_hits(searcher, query):
        if highlights:
            from ysyry.storage.search.views import highlighted

            hit = highlighted(hit, query)
        names = ["text"] if hit["kind"] == "document" else ["guarani", "spanish"]
        texts = (_bracketed(hit[name], hit.get("highlights", {}).get(name, ())) for name in names)
        terminal.show_row(hit, (hit["id"], hit["label"], *texts), as_json)
    if hit is None and not as_json:
        terminal.note("no hits")


@click.command()
@_querying
@options.elasticsearch(required=False)
@click.option("--width", default=40, type=click.IntRange(0, 1000), help="Characters on each side.")
@click.option("--sort", type=click.Choice(["left", "right"]), help="By the neighbouring words.")
def concordance(
    location: str, url: str | None, as_json: bool, width: int, sort: str | None, **asked: Any
) -> None:
    """Show each match of QUERY between its neighbours. --limit counts texts, and not lines."""
    from ysyry.storage.search import views
    from ysyry.storage.search.query import all_hits

    query = _query(**asked)
    if not query.phrases:
        raise click.UsageError("give a word or a phrase to show")
    lines = list(views.concordance(all_hits(_open_searcher(location, url), query), query, width))
    if sort:
        lines = views.by_neighbours(lines, sort)
    for line in lines:
        cells = (line["left"].rjust(width), line["keyword"], line["right"].ljust(width), line["id"])
        terminal.show_row(line, cells, as_json)


@click.command()
@_querying
@click.option("--folded", is_flag=True, help="Count mba'e, mbae and mba'é as one word.")
def frequencies(location: str, as_json: bool, folded: bool, **asked: Any) -> None:
    """List the commonest words.

    Counts in all documents, or in those that QUERY finds. Writes each word, its count, and how many
    texts have it.
    """
    from ysyry.storage.corpus import Corpus
    from ysyry.storage.search.frequencies import frequencies as count
    from ysyry.storage.search.scanning import CorpusSearcher

    counts = count(CorpusSearcher(Corpus(location)), _query(may_be_empty=True, **asked), folded)
    for row in counts["words"]:
        terminal.show_row(row, row.values(), as_json)
    terminal.note(f"{counts['tokens']:,} words, {counts['types']:,} of them different")


def _open_searcher(location: str, url: str | None) -> "Searcher":
    if url:
        from ysyry.core.settings import SearchSettings
        from ysyry.storage.search.indexed import IndexSearcher

        return IndexSearcher(SearchSettings.load(url=url))
    from ysyry.storage.corpus import Corpus
    from ysyry.storage.search.scanning import CorpusSearcher

    return CorpusSearcher(Corpus(location))


def _query(
    words: tuple[str, ...],
    guarani: str | None,
    spanish: str | None,
    exact: bool,
    limit: int,
    kind: Any,
    may_be_empty: bool = False,
    **filters: Any,
) -> "Query":
    from ysyry.storage.filters import Filters
    from ysyry.storage.search.query import Query

    if not (words or guarani or spanish or kind or may_be_empty or any(filters.values())):
        raise click.UsageError("give a QUERY, --guarani, --spanish or a filter")
    text = " ".join(words) if words else None
    return Query(text, exact, limit, kind, Filters(**filters), guarani, spanish)


def _bracketed(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        pieces.append(f"{text[done:start]}⟦{text[start:end]}⟧")
        done = end
    return "".join(pieces) + text[done:]
