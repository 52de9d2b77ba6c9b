"""`ysyry export`."""

from pathlib import Path
from typing import Any

import click

from ysyry.app import options, terminal

_EXCLUDE = "--exclude"


class _Command(click.Command):
    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        """Lets `--exclude` take all the files that follow it, as a shell's pattern gives them."""
        spread: list[str] = []
        for argument in arguments:
            is_another = spread[-2:-1] == [_EXCLUDE] and Path(argument).is_file()
            spread += [_EXCLUDE, argument] if is_another else [argument]
        return super().parse_args(context, spread)


@click.command(cls=_Command)
@click.argument("destination", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--verify", is_flag=True, help="Check the snapshot in DIR instead of writing one.")
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(["parquet", "aligned", "tmx", "jsonl", "text", "csv"]),
    help="Write this too. `aligned` is line for line, for OpenNMT and Marian.",
)
@click.option(
    _EXCLUDE,
    metavar="FILE...",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Leave out whatever has a text of these files, in any spelling.",
)
@options.encoding
@click.option("--query", metavar="QUERY", help="Only what `ysyry search` finds for this.")
@options.filters
@click.option("--mask/--no-mask", default=True, help="Handles, e-mail addresses and phone numbers.")
@click.option("--shareable", is_flag=True, help="Reduce posts from X to their ids.")
@options.spelling
@options.corpus
@options.as_json
def export(
    destination: Path,
    verify: bool,
    formats: tuple[str, ...],
    exclude: tuple[Path, ...],
    encoding: str,
    query: str | None,
    mask: bool,
    shareable: bool,
    spelling: str | None,
    location: str,
    as_json: bool,
    **filters: Any,
) -> None:
    """Write a snapshot of the corpus, for training.

    DIR must be new or empty. It gets Parquet files for train, validation and test.
    """
    from ysyry.storage import snapshots
    from ysyry.storage.corpus import Corpus
    from ysyry.storage.filters import Filters

    if verify:
        _report(destination, snapshots.verify(destination), as_json)
        return
    corpus = Corpus(location)
    chosen = snapshots.Options(
        Filters(**filters),
        query,
        _benchmark_texts(exclude, encoding),
        tuple(sorted(set(formats) - {"parquet"})),
        mask,
        shareable,
        spelling,
    )
    manifest = snapshots.export(corpus, destination, chosen)
    click.echo(terminal.as_json(manifest) if as_json else _summary(destination, manifest))


def _report(destination: Path, problems: list[str], as_json: bool) -> None:
    if as_json:
        click.echo(terminal.as_json({"problems": problems}))
    elif not problems:
        click.echo(f"{destination} is as it was written")
    for problem in problems:
        terminal.note(problem)
    if problems:
        raise click.ClickException(f"{destination} is not as it was written")


def _benchmark_texts(paths: tuple[Path, ...], encoding: str) -> dict[str, list[str]]:
    """A line that cannot be read would not be kept out, so it stops the export."""
    from ysyry.core.errors import InputError
    from ysyry.core.records import Reject
    from ysyry.producers.options import NO_COLUMN, ReadOptions

    reading = ReadOptions(
        encoding=encoding, id_column=NO_COLUMN, date_column=NO_COLUMN, site=NO_COLUMN
    )
    texts: dict[str, list[str]] = {}
    for path in paths:
        for posts in terminal.read_inputs([path], reading, progress=False):
            for row in posts.filter(posts["reason"].is_valid())[:1].to_pylist():
                reject = Reject(row["origin"], row["position"], row["reason"], row["detail"])
                raise InputError(f"--exclude {terminal.describe(reject)}")
            for side in ("text", "spanish"):
                texts.setdefault(path.name, []).extend(posts[side].drop_null().to_pylist())
    return texts


def _summary(destination: Path, manifest: dict[str, Any]) -> str:
    lines = [f"wrote {destination}"]
    for table in ("documents", "sentence_pairs"):
        splits, left_out = map(terminal.listed, (manifest[table], manifest["left_out"][table]))
        lines.append(f"{table}: {splits}" + f"; left out: {left_out}" * bool(left_out))
    return "\n".join(lines)
