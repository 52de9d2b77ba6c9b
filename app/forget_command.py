"""`ysyry forget`."""

import click

from ysyry.app import options, terminal


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--author",
    "authors",
    metavar="NAME",
    multiple=True,
    help="As their source names them (x:12345, did:plc:…, ana@example.org), or their hash.",
)
@click.option("--author-of", metavar="ID", multiple=True, help="The author of this stored post.")
@click.option("--site", "sites", metavar="HOST", multiple=True, help="With its subdomains.")
@options.corpus
@options.elasticsearch(required=False)
def forget(
    ids: tuple[str, ...],
    authors: tuple[str, ...],
    author_of: tuple[str, ...],
    sites: tuple[str, ...],
    location: str,
    url: str | None,
) -> None:
    """Delete posts, authors or sites for good.

    They are erased from the disk, and stay out if they arrive again. With no argument, erases what
    was deleted earlier.
    """
    from ysyry.storage.corpus import Corpus
    from ysyry.stream_processors.forget import forget as run

    corpus = Corpus(location)
    run(corpus, ids, authors, author_of, sites)
    try:
        if url:
            from ysyry.core.settings import SearchSettings
            from ysyry.storage import indexer
            from ysyry.storage.index import SearchIndex

            index = SearchIndex(SearchSettings.load(url=url))
            if index.current():
                indexer.synchronise(corpus, index)
                index.expunge()
    finally:
        corpus.erase(waits_for_indexer=bool(corpus.removed) and not url)
        removed = terminal.listed(corpus.removed) or "nothing"
        click.echo(f"removed {removed}; what was named will not be stored from now on")
