"""Reading with progress, and writing to a terminal that users' text must not command."""

import json
import logging
import re
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ysyry.core import logs

if TYPE_CHECKING:
    import pyarrow as pa

    from ysyry.core.records import Reject
    from ysyry.producers.options import ReadOptions
    from ysyry.stream_processors.tally import Tally

CONTROLS = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"
FORMULA_START = '^[-=+@"]'
# JSON allows these raw, but some readers end a line at them, and terminals obey the others.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")
# With these the user has to act, or a file's posts stay out.
_FAILURES = ("unreadable_file", "encoding", "ambiguous_date")
_encode = json.JSONEncoder(ensure_ascii=False).encode


def one_line(text: str) -> str:
    return re.sub(CONTROLS, " ", text)


def cell(text: str) -> str:
    """For a line of tabbed output. The space keeps a spreadsheet from reading a formula."""
    text = one_line(text)
    return f" {text}" if re.match(FORMULA_START, text) else text


def as_json(value: Any) -> str:
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", _encode(value))


def listed(counts: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items())


def show_row(row: Any, cells: Iterable[object], in_json: bool) -> None:
    shown = ("-" if value is None else cell(str(value)) for value in cells)
    print(as_json(row) if in_json else "\t".join(shown))


def show_figures(figures: dict[str, Any], in_json: bool) -> None:
    if in_json:
        click.echo(as_json(figures))
        return
    for name, value in figures.items():
        shown = listed(value) if isinstance(value, dict) else str(value)
        click.echo(f"{name:<18} {one_line(shown) or '-'}")


def print_columns(rows: list[list[str]], names: int) -> None:
    """The first `names` columns stand to the left, and the figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = [
            (text.ljust if column < names else text.rjust)(widths[column])
            for column, text in enumerate(row)
        ]
        print(one_line("  ".join(padded)).rstrip())


def note(message: str) -> None:
    if logs.is_json():
        logging.getLogger(__name__).warning("%s", message)
    else:
        click.echo(one_line(message), err=True)


def stop_on_signal() -> threading.Event:
    """Set by SIGTERM or Ctrl-C. A second Ctrl-C ends the process at once."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop


def read_inputs(
    paths: Iterable[Path], options: "ReadOptions", progress: bool
) -> Iterator["pa.Table"]:
    """Standard input if there are no paths. Progress shows only on a terminal."""
    from tqdm import tqdm

    from ysyry.core.dates import load_zone
    from ysyry.core.texts import STANDARD_INPUT
    from ysyry.producers.files import find_inputs, read_posts
    from ysyry.producers.files.inputs import size_of

    if not paths and sys.stdin.isatty():
        raise click.UsageError("name a file or a folder, or pipe text in")
    load_zone(options.timezone)
    files, skipped = find_inputs(paths or [STANDARD_INPUT], options)
    if skipped:
        note(f"skipped {len(skipped)} (unknown type or linked folder), such as {skipped[0]}")
    if not files:
        raise click.UsageError("found no text, JSON, CSV, TSV, Parquet, WARC or TMX file there")
    total = sum(map(size_of, files)) or None

    def batches() -> Iterator["pa.Table"]:
        hidden = None if progress else True
        with tqdm(total=total, unit="B", unit_scale=True, leave=False, disable=hidden) as bar:
            count = 0
            for posts in read_posts(files, options, bar.update):
                count += len(posts)
                bar.set_postfix_str(f"{count:,} posts", refresh=False)
                bar.update(0)
                yield posts

    return batches()


def describe(reject: "Reject", unit: str = "line") -> str:
    place = f"{reject.origin}, {unit} {reject.position}" if reject.position else reject.origin
    return f"{place}: {reject.detail}"


def name_rejects(tally: "Tally", unit: str) -> None:
    for reject in tally.examples:
        note(f"rejected {describe(reject, unit)}")
    if unnamed := tally.rejected.total() - len(tally.examples):
        note(f"and {unnamed} more")


def finish(tally: "Tally") -> None:
    """Name the first rejects, and fail if a file was unreadable or nothing at all could be read."""
    name_rejects(tally, "line")
    if (
        any(reason in tally.rejected for reason in _FAILURES)
        or 0 < tally.read == tally.rejected.total()
    ):
        raise click.exceptions.Exit(1)
