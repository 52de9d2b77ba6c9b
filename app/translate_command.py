"""`ysyry translate`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from ysyry.app import options, terminal, training_options
from ysyry.core.texts import STANDARD_INPUT, read_text
from ysyry.training import extras
from ysyry.training.translator.recipe import BEAM, LANGUAGES, NAMES, Language, other

_LINES_AT_ONCE = 2000


@click.command()
@click.argument(
    "paths",
    metavar="[FILE]...",
    nargs=-1,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)
@click.option(
    "--model",
    "-m",
    default="translator",
    type=click.Path(file_okay=False, path_type=Path),
    help="From `ysyry train translator`.",
)
@click.option(
    "--to", "into", type=click.Choice(LANGUAGES), help="Told from each file's text if not given."
)
@click.option("--beam", default=BEAM, type=click.IntRange(1, 64), help="1 is fastest.")
@click.option(
    "--samples",
    default=0,
    type=click.IntRange(0, 64),
    help="In place of a beam, draw this many and take the most typical. Try 16.",
)
@click.option("--round-trip", "goes_back", is_flag=True, help="Translate back too, and score that.")
@click.option("--device", default="cpu", type=click.Choice(["cpu", "cuda"]))
@training_options.threads
@options.encoding
@options.as_json
def translate(
    paths: tuple[Path, ...],
    model: Path,
    into: Language | None,
    beam: int,
    samples: int,
    goes_back: bool,
    device: str,
    threads: int,
    encoding: str,
    as_json: bool,
) -> None:
    """Translate text files, or standard input, line for line.

    With --round-trip it writes the text, its translation, what came back and the chrF of that,
    with tabs between them.
    """
    extras.require("translate", "translating")
    from ysyry.training.translator.translating import Translator

    if not paths and sys.stdin.isatty():
        raise click.UsageError("name a file, or pipe text in")
    translator, scores = Translator(model, device, threads), []
    # A bad file should fail before any other is translated.
    for text in [read_text(path, encoding) for path in paths or [STANDARD_INPUT]]:
        lines = text.removesuffix("\n").split("\n") if text else []
        language = into or translator.direction_for(lines)
        if not into and text.strip():
            terminal.note(f"translating into {NAMES[language]}; --to chooses")
        for block in _blocks(lines):
            translations = translator.translate(block, language, beam, samples)
            rows: list[dict[str, Any]] = [
                {"text": line, "translation": translation}
                for line, translation in zip(block, translations, strict=True)
            ]
            if goes_back:
                from ysyry.training.translator.round_trip import chrf_by_line

                returned = translator.translate(translations, other(language), beam, samples)
                chrfs = chrf_by_line(block, returned)
                for row, back, chrf in zip(rows, returned, chrfs, strict=True):
                    row |= {"back": back, "chrf": chrf}
                scores += [row["chrf"] for row in rows if row["text"].strip()]
            for row in rows:
                if as_json or goes_back:
                    terminal.show_row(row, map(str, row.values()), as_json)
                else:
                    print(terminal.one_line(row["translation"]))
            sys.stdout.flush()
    if scores:
        terminal.note(f"mean chrF of what came back: {fmean(scores):.1f}")


def _blocks(lines: list[str]) -> Iterator[list[str]]:
    from tqdm import tqdm

    hidden = sys.stdout.isatty() or None
    with tqdm(total=len(lines), unit="line", leave=False, delay=1, disable=hidden) as bar:
        for start in range(0, len(lines), _LINES_AT_ONCE):
            yield (block := lines[start : start + _LINES_AT_ONCE])
            bar.update(len(block))
