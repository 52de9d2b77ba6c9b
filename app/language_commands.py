"""`ysyry identify` and `ysyry train`."""

import sys
from pathlib import Path
from typing import Any

import click

from ysyry.app import options, terminal


@click.command()
@options.reading
@options.filtering
@click.option(
    "--tokens", is_flag=True, help="Tag each token too: gn, es, mix, ne, foreign or other."
)
@options.as_json
def identify(
    paths: tuple[Path, ...],
    mode: str,
    model: Path | None,
    wordlist: Path | None,
    tokens: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Label each text, and store nothing.

    Writes label, score, word-list category and text, with tabs between them. With --tokens,
    the text is written as token/class.
    """
    from ysyry.app import tables
    from ysyry.langid import tag_texts
    from ysyry.producers.options import NO_COLUMN, ReadOptions
    from ysyry.stream_processors import steps
    from ysyry.stream_processors.tally import Tally

    reading["date_column"] = reading["date_column"] or NO_COLUMN
    batches = terminal.read_inputs(
        paths,
        ReadOptions(**reading, site=NO_COLUMN, finds_pairs=False, keeps_blank_lines=True),
        progress=not sys.stdout.isatty(),
    )
    language_filter = options.language_filter(mode, model, wordlist)
    tally = Tally()
    for posts in batches:
        tally.read += len(posts)
        rejects, posts = steps.divide(posts, posts["reason"].is_valid())
        tally.reject(rejects)
        rows = steps.identify(posts, language_filter)
        for name, column in (("line", "position"), ("id", "id"), ("text", "text")):
            rows = rows.append_column(name, posts[column])
        tagged = tag_texts(posts["text"], language_filter.model) if tokens else None
        if as_json:
            tables.write_json_lines(rows, tagged)
        else:
            tables.write_tabbed(rows.select(["label", "score", "category", "text"]), tagged)
    terminal.finish(tally)


@click.group()
def train() -> None:
    """Train models offline."""


_data = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
_seed = click.option("--seed", default=0, type=click.IntRange(0, 2**30))


@train.command()
@_data
@click.option("--output", "-o", default="aligner-model", type=options.FOLDER)
@_seed
def aligner(data: Path, output: Path, seed: int) -> None:
    """Train the sentence aligner and its lexicon.

    DATA holds line-aligned files, NAME.gn and NAME.es, best in the order of their documents.
    """
    from ysyry.parallel.model_file import MODEL_FILE, save_model
    from ysyry.training import aligner as training

    collections = training.read_collections(data)
    output.mkdir(parents=True, exist_ok=True)
    save_model(training.train(collections, seed), output / MODEL_FILE)
    click.echo(f"wrote {output}; use it with `ysyry align --model {output}`")


@train.command()
@_data
@click.option("--output", "-o", default="langid-model", type=options.FOLDER)
@_seed
@click.option(
    "--reviewed",
    metavar="SNAPSHOT",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also learn from this snapshot's reviewed labels.",
)
def langid(data: Path, output: Path, seed: int, reviewed: Path | None) -> None:
    """Train the identifier, the tagger and a word list.

    DATA holds guarani/NAME.txt and other/COLLECTION/LANGUAGE.txt, with one text a line.
    """
    from ysyry.training import langid as training

    sources = training.read_sources(data) + (training.read_reviewed(reviewed) if reviewed else [])
    # An unwritable folder should fail now, and not after the training.
    output.mkdir(parents=True, exist_ok=True)
    training.save(training.train(sources, training.read_tagged(data), seed), output)
    click.echo(f"wrote {output}; use it with --model {output} --wordlist {output}")
