"""`ysyry worker`, `indexer` and `serve`."""

import os
from pathlib import Path

import click

from ysyry.app import daemon, options


@click.command()
@click.option(
    "--kafka",
    metavar="HOST:PORT",
    required=True,
    envvar="YSYRY_KAFKA",
    show_envvar=True,
    help="The brokers, with commas.",
)
@options.filtering
@options.corpus
@daemon.monitoring
def worker(kafka: str, mode: str, model: Path | None, wordlist: Path | None, location: str) -> None:
    """Filter posts from Kafka into the corpus. Any number of workers share the partitions."""
    # Arrow's own allocator holds a hundred megabytes more under a backlog, and is no faster.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    stop = daemon.start("worker")
    from ysyry.core.settings import KafkaSettings
    from ysyry.storage.corpus import Corpus
    from ysyry.stream_processors.worker import run

    settings = KafkaSettings.load(brokers=kafka)
    language_filter = options.language_filter(mode, model, wordlist)
    run(settings, Corpus(location, create=True), language_filter, stop)


@click.command()
@options.corpus
@options.elasticsearch(required=True)
@click.option("--once", is_flag=True, help="Catch up and exit.")
@click.option(
    "--rebuild", is_flag=True, help="Build a new index while the old one serves, switch, and exit."
)
@daemon.monitoring
def indexer(location: str, url: str, once: bool, rebuild: bool) -> None:
    """Keep the search index in step with the corpus."""
    stop = daemon.start("indexer", once or rebuild)
    from ysyry.core.settings import SearchSettings
    from ysyry.storage import indexer as indexing
    from ysyry.storage.corpus import Corpus
    from ysyry.storage.index import SearchIndex

    index = SearchIndex(SearchSettings.load(url=url))
    if once or rebuild:
        (indexing.rebuild if rebuild else indexing.synchronise)(Corpus(location), index, stop)
        return
    indexing.follow(location, index, stop)


@click.command()
@click.option("--host", default="127.0.0.1", help="Any but loopback needs YSYRY_TOKEN.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="0 takes a free one.")
@options.corpus
@options.elasticsearch(required=False)
@options.filtering
@daemon.monitoring
def serve(
    host: str,
    port: int,
    location: str,
    url: str | None,
    mode: str,
    model: Path | None,
    wordlist: Path | None,
) -> None:
    """Serve the web page and the HTTP API. They offer the identifier, search and review."""
    stop = daemon.start("service")
    from ysyry.app.service import server
    from ysyry.app.service.holdings import Holdings

    server.serve(
        host, port, Holdings(location, url), options.language_filter(mode, model, wordlist), stop
    )
