"""`ysyry align`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ysyry.app import options, terminal
from ysyry.core.errors import InputError

Sides = tuple[list[str], list[str]]


@click.command()
@click.argument("guarani", type=options.FILE_OR_INPUT, default="-")
@click.argument("spanish", type=options.FILE_OR_INPUT, required=False)
@click.option("--lines", is_flag=True, help="Each line is one sentence already.")
@click.option("--all", "shows_all", is_flag=True, help="Also write the sentences with no partner.")
@click.option(
    "--min-score",
    default=0.0,
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Leave out weaker links.",
)
@click.option(
    "--output",
    "-o",
    metavar="NAME",
    type=click.Path(path_type=Path),
    help="Write the pairs to NAME.gn and NAME.es, line for line.",
)
@options.encoding
@click.option(
    "--model", type=click.Path(exists=True, path_type=Path), help="From `ysyry train aligner`."
)
@options.as_json
def align(
    guarani: Path,
    spanish: Path | None,
    lines: bool,
    shows_all: bool,
    min_score: float,
    output: Path | None,
    encoding: str,
    model: Path | None,
    as_json: bool,
) -> None:
    """Link the sentences of a Guaraní text and its Spanish version.

    Writes score, Guaraní and Spanish, with tabs between them. One file, or standard input, is read
    as JSON Lines: a pair of documents a line, as {"guarani": TEXT, "spanish": TEXT}.
    """
    from ysyry import parallel
    from ysyry.parallel.sentences import one_line

    if output and (shows_all or as_json):
        raise click.UsageError("--output writes only pairs, as plain text")
    targets = [Path(f"{output}.{code}") for code in ("gn", "es")] if output else []
    if existing := [target for target in targets if target.exists()]:
        raise InputError(f"{existing[0]} exists; remove it, or give --output another name")
    chosen = parallel.load_model(model) if model else None
    pairs = []
    for number, (left, right) in _documents(guarani, spanish, encoding, lines):
        for link in parallel.align(left, right, chosen):
            sides = (left, link.guarani), (right, link.spanish)
            texts = [one_line(" ".join(side[at] for at in span)) for side, span in sides]
            if link.score < min_score or not (all(texts) or (shows_all and any(texts))):
                continue
            if output:
                pairs.append(texts)
            elif as_json:
                row = link._replace(score=round(link.score, 4))._asdict()
                row |= {"guarani_text": texts[0], "spanish_text": texts[1]}
                print(terminal.as_json(({"line": number} if number else {}) | row))
            else:
                print("\t".join([f"{link.score:.4f}", *map(terminal.cell, texts)]))
    for side, target in enumerate(targets):
        target.write_text("".join(f"{pair[side]}\n" for pair in pairs), "utf-8", newline="\n")
    if output:
        click.echo(f"wrote {len(pairs)} pairs to {targets[0]} and {targets[1]}")


def _documents(
    first: Path, second: Path | None, encoding: str, lines: bool
) -> Iterator[tuple[int, Sides]]:
    """Each with its line of JSON, or with 0."""
    from jiter import from_json

    from ysyry.core.texts import STANDARD_INPUT, read_lines, read_text
    from ysyry.parallel import split_sentences

    def sentences(text: Any) -> list[str]:
        if isinstance(text, list) and all(isinstance(sentence, str) for sentence in text):
            return text
        if not isinstance(text, str):
            raise ValueError("each side must be a text or a list of sentences")
        return text.split("\n") if lines else split_sentences(text)

    if first == second == STANDARD_INPUT:
        raise click.UsageError("only one of the two can be standard input")
    if second:
        yield 0, (sentences(read_text(first, encoding)), sentences(read_text(second, encoding)))
        return
    if first == STANDARD_INPUT and click.get_text_stream("stdin").isatty():
        raise click.UsageError("name a Guaraní file and a Spanish one, or pipe JSON Lines in")
    for number, line in enumerate(read_lines(first, encoding), start=1):
        try:
            if line.strip():
                record = from_json(line.encode())
                yield number, (sentences(record["guarani"]), sentences(record["spanish"]))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f'{first}, line {number}: expected {{"guarani": ..., "spanish": ...}} ({error}); '
                "to align two text files, name both"
            ) from error
