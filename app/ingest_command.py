"""`ysyry ingest`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ysyry.app import options, terminal


@click.command()
@options.reading
@click.option(
    "--timezone", default="America/Asuncion", metavar="ZONE", help="Of times that name none."
)
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy"]), help="For dates such as 01/02/2024."
)
@click.option("--source", metavar="NAME", help="Stored with each post.")
@options.filtering
@options.corpus
@click.option(
    "--kafka", metavar="HOST:PORT", help="Publish to Kafka, for workers to filter and store."
)
@options.as_json
def ingest(
    paths: tuple[Path, ...],
    mode: str,
    model: Path | None,
    wordlist: Path | None,
    location: str,
    kafka: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Read posts, and keep those in Guaraní.

    Takes text, JSON Lines, CSV, TSV and Parquet, plain or compressed, from files, folders or
    standard input. Running it again on the same input changes nothing.
    """
    from ysyry.producers.options import ReadOptions
    from ysyry.stream_processors.tally import Tally, by_reason

    batches = terminal.read_inputs(paths, ReadOptions(**reading), progress=True)
    if kafka:
        from ysyry.core.settings import KafkaSettings
        from ysyry.producers.publisher import publish

        if (
            model
            or wordlist
            or click.get_current_context().get_parameter_source("mode")
            is not ParameterSource.DEFAULT
        ):
            raise click.UsageError(
                "with --kafka, give --filter, --model and --wordlist to `ysyry worker`"
            )
        tally = Tally()
        for posts in publish(batches, KafkaSettings.load(brokers=kafka)):
            tally.read += len(posts)
            tally.reject(posts.filter(posts["reason"].is_valid()))
        published = tally.read - tally.rejected.total()
        report = {"read": tally.read, "published": published, "rejected": tally.rejected.total()}
        summary = f"read {tally.read}, published {published}, rejected {by_reason(tally.rejected)}"
    else:
        from ysyry.storage.corpus import Corpus
        from ysyry.stream_processors import embedded

        language_filter = options.language_filter(mode, model, wordlist)
        tally = embedded.run(batches, Corpus(location, create=True), language_filter)
        report, summary = tally.as_json(), str(tally)
    try:
        terminal.finish(tally)
    finally:
        click.echo(terminal.as_json(report) if as_json else summary)
