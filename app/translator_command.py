"""`ysyry train translator`."""

import atexit
import gc
import math
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ysyry.app import options, terminal, training_options
from ysyry.core.errors import InputError
from ysyry.core.texts import read_text
from ysyry.training import extras
from ysyry.training.translator.recipe import (
    HEAD_WIDTH,
    LANGUAGES,
    NAMES,
    Budget,
    Language,
    Recipe,
)

if TYPE_CHECKING:
    from ysyry.training.inputs import Source
    from ysyry.training.translator.folder import Point, Record
    from ysyry.training.translator.material import Material

_FOLDER = click.Path(file_okay=False, path_type=Path)
_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
_LANGUAGE = click.Choice(LANGUAGES)
_POSITIVE = click.FloatRange(0, 10**6, min_open=True)
_FROM_SCRATCH = ("vectors", "subwords", "width", "layers", "dropout")


def _setting(
    name: str, kind: click.ParamType, about: str = ""
) -> Callable[[options.Command], options.Command]:
    """Overrides the field of the same name. A resumed run otherwise keeps its own."""
    usual = (asdict(Recipe()) | asdict(Budget()))[name.removeprefix("--").replace("-", "_")]
    return click.option(name, type=kind, help=f"{about} [default: {usual}]" if usual else about)


@click.command()
@training_options.source
@click.option("--output", "-o", default="translator", type=_FOLDER)
@click.option("--to", "into", type=_LANGUAGE, help="Learn one direction only.")
@_setting("--minutes", _POSITIVE, "The time budget, over all starts of the run.")
@_setting("--epochs", _POSITIVE, "End sooner if it has read the data this often.")
@click.option("--resume", is_flag=True, help="Go on from the checkpoint in --output.")
@click.option("--pretrained", metavar="NAME", help="Fine-tune this model of the Hub, or folder.")
@click.option(
    "--vectors",
    multiple=True,
    type=click.Path(exists=True),
    help="Start the embeddings from word vectors; repeat it for each language.",
)
@click.option("--back-translate", is_flag=True, help="Also learn from SOURCE's documents.")
@click.option(
    "--monolingual",
    multiple=True,
    type=(_LANGUAGE, _FILE),
    metavar="gn|es FILE",
    help="Back-translate this text.",
)
@click.option("--all-splits", is_flag=True, help="Train on every pair but those drawn for dev.")
@_setting("--subwords", click.IntRange(500, 64_000))
@_setting("--width", click.IntRange(HEAD_WIDTH, 2048), f"A multiple of {HEAD_WIDTH}.")
@_setting("--layers", click.IntRange(1, 24), "In the encoder, and in the decoder.")
@_setting("--dropout", click.FloatRange(0, 0.9))
@_setting("--learning-rate", click.FloatRange(0, 1, min_open=True))
@_setting("--batch-tokens", click.IntRange(16, 2**20), "Lower it if memory is short.")
@_setting("--seed", click.IntRange(0, 2**30))
@click.option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: a GPU, if any]")
@training_options.threads
@options.encoding
@options.as_json
def translator(
    output: Path,
    resume: bool,
    back_translate: bool,
    monolingual: tuple[tuple[Language, Path], ...],
    all_splits: bool,
    device: str | None,
    threads: int,
    encoding: str,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train a translator on SOURCE: a snapshot from `ysyry export`, or a corpus.

    One model learns both directions. The one with the best dev chrF is kept; Ctrl-C saves a
    checkpoint, and --resume goes on from it.
    """
    started = time.monotonic()
    extras.require("train-translator", "training a translator")
    # Triton, which PyTorch imports, reports pages of leaks if its objects are not collected.
    atexit.unregister(gc.freeze)
    from tqdm import tqdm

    from ysyry.training.translator import folder

    source = training_options.take_source(settings)
    given = {name: value for name, value in settings.items() if value not in (None, ())}
    with folder.claimed(output, resume) as earlier:
        record = _plan(given, earlier)
        if (back_translate or monolingual) and record.recipe.into != LANGUAGES:
            raise click.UsageError("back-translation needs both directions; leave out --to")
        texts = [(language, read_text(path, encoding)) for language, path in monolingual]
        material = _material(source, all_splits, back_translate, texts)
        if record.inputs and record.inputs[-1] != material.record:
            terminal.note("the data, or an option that chooses it, differs from the last start's")
        from ysyry.training.translator.run import Run, Setting

        shape = "{percentage:3.0f}%|{bar}| {remaining} left"
        with tqdm(total=1, leave=False, disable=None, bar_format=shape) as bar:

            def show(point: "Point", is_best: bool) -> None:
                with bar.external_write_mode():
                    terminal.note(_described(point) + ", the best so far" * is_best)

            def advance(progress: float) -> None:
                bar.update(progress - bar.n)

            stop = terminal.stop_on_signal()
            setting = Setting(device, threads, started, stop, advance, show)
            is_finished = Run(output, record, material, setting).train()
    if not is_finished or not record.best:
        raise InputError(f"stopped; {output} has a checkpoint, and --resume goes on from it")
    if as_json:
        print(terminal.as_json({"output": str(output), **asdict(record.best)}))
    else:
        click.echo(f"{output} has the model of {_described(record.best)}")


def _plan(given: dict[str, Any], earlier: "Record | None") -> "Record":
    from ysyry.training.translator.folder import Record

    if any(isinstance(value, float) and math.isnan(value) for value in given.values()):
        raise click.UsageError("`nan` is not a number that an option takes")
    budget = {name: given.pop(name) for name in asdict(Budget()) if name in given}
    if "into" in given:
        given["into"] = (given["into"],)
    if given.get("width", 0) % HEAD_WIDTH:
        raise click.UsageError(f"--width must be a multiple of {HEAD_WIDTH}")
    if "pretrained" in given and (moot := [name for name in _FROM_SCRATCH if name in given]):
        raise click.UsageError(f"--{moot[0]} is for training from scratch, not with --pretrained")
    if given.get("vectors"):
        extras.require("vectors", "--vectors")
    if not earlier:
        return Record(Recipe(**given), Budget(**budget))
    for name, value in given.items():
        if value != (was := getattr(earlier.recipe, name)):
            raise InputError(f"this run began with {name} {was}, and cannot change to {value}")
    return replace(earlier, budget=replace(earlier.budget, **budget))


def _material(
    source: "Source", all_splits: bool, documents: bool, texts: list[tuple[Language, str]]
) -> "Material":
    from ysyry.training.translator.material import gather

    train, validation = source.read(
        ("train", "test") if all_splits else ("train",), ("validation",)
    )
    alone: dict[Language, list[str]] = {}
    if documents:
        alone["gn"] = train.documents["text"].drop_null().to_pylist()
    for language, text in texts:
        alone.setdefault(language, []).extend(text.split("\n"))
    material = gather(train, validation, alone, all_splits)
    left_out = ", ".join(f"{n:,} {why}" for why, n in material.record["left_out"].items())
    terminal.note(
        f"{len(material.train):,} pairs to learn from and {len(material.dev):,} for dev"
        + f"; left out: {left_out}" * bool(left_out)
    )
    return material


def _described(point: "Point") -> str:
    scores = " and ".join(f"{chrf:.1f} into {NAMES[code]}" for code, chrf in point.chrf.items())
    return f"step {point.step:,} ({point.minutes:.1f} min): dev chrF {scores}"
