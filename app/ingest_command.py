"""`ysyry ingest`."""

from pathlib import Path
from typing import Any

import click

from ysyry.app import options, terminal

_BATCHES_AHEAD = 8


@click.command()
@options.reading
@click.option(
    "--timezone", default="America/Asuncion", metavar="ZONE", help="Of times that name none."
)
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy"]), help="For dates such as 01/02/2024."
)
@click.option("--source", metavar="NAME", help="Stored with each post.")
@click.option("--licence", "--license", metavar="TERMS", help="Stored with each post.")
@click.option(
    "--site",
    metavar="NAME",
    help="Take every record as an article of this site, to be paired; `none` takes none as one.",
)
@options.destination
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
    """Read files, and keep what is in Guaraní.

    Takes text, JSON, CSV, TSV, Parquet, WARC, archives of X and Bluesky, Wikipedia's dumps and
    parallel text, plain or compressed, from files, folders or standard input. Articles are paired
    with their Spanish. Running it again on the same input changes nothing.
    """
    from ysyry.app.destination import open_destination
    from ysyry.core.machine import keep_freed_memory
    from ysyry.producers.files.batches import read_ahead
    from ysyry.producers.options import ReadOptions
    from ysyry.producers.stopping import until_stopped

    keep_freed_memory()
    inputs = terminal.read_inputs(paths, ReadOptions(**reading), progress=True)
    # Loading the models leaves a core free. But a pipe must wait, in case the destination fails.
    are_files = paths and all(path.is_file() or path.is_dir() for path in paths)
    with read_ahead(inputs, _BATCHES_AHEAD if are_files else 0) as batches:
        destination = open_destination(location, kafka, mode, model, wordlist, is_live=False)
    stop = terminal.stop_on_signal()
    destination.send(until_stopped(batches, stop))
    destination.close()
    try:
        terminal.finish(destination.tally)
    finally:
        click.echo(terminal.as_json(destination.as_json()) if as_json else destination.summary())
    if stop.is_set():
        raise click.ClickException("stopped before the end of the input; what was read is stored")
