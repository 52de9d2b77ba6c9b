"""`ysyry train vectors`, and `ysyry vectors` to look into the result."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ysyry.app import options, terminal, training_options
from ysyry.core.errors import InputError
from ysyry.core.machine import cores
from ysyry.training import extras
from ysyry.training.vectors.recipes import ALGORITHMS, RECIPES, THESIS_GRID, TWEETS, grid

if TYPE_CHECKING:
    from ysyry.core.arrays import Flags
    from ysyry.training.inputs import Inputs
    from ysyry.training.vectors.space import Space

_Command = TypeVar("_Command", bound=Callable[..., Any])

_EXISTING = click.Path(exists=True, path_type=Path)
_model = click.argument("model", type=_EXISTING)
_require_extra = partial(extras.require, "vectors", "working with word vectors")


def _setting(name: str, about: str = "", **details: Any) -> Callable[[_Command], _Command]:
    """An option that overrides the recipe's field of the same name."""
    field = name.partition("/")[0].removeprefix("--").replace("-", "_")
    usual = getattr(RECIPES["default"], field)
    shown = {True: "yes", False: "no"}[usual] if isinstance(usual, bool) else usual
    return click.option(name, default=None, help=f"{about} [default: {shown}]".strip(), **details)


@click.command()
@training_options.source
@click.option(
    "--output", "-o", default="vectors-model", type=click.Path(file_okay=False, path_type=Path)
)
@click.option(
    "--recipe",
    type=click.Choice(list(RECIPES)),
    default="default",
    help="What the options below start from.",
)
@_setting("--algorithm", type=click.Choice(ALGORITHMS), multiple=True)
@_setting("--size", type=click.IntRange(2, 2000), multiple=True)
@_setting("--window", type=click.IntRange(1, 100), multiple=True)
@_setting(
    "--tweets",
    "By the word list's categories.",
    type=click.Choice(TWEETS, case_sensitive=False),
    multiple=True,
)
@_setting("--epochs", type=click.IntRange(1))
@_setting("--min-count", "Leave out rarer words.", type=click.IntRange(1))
@_setting("--learning-rate", type=click.FloatRange(0, 1, min_open=True))
@_setting("--spanish/--no-spanish", "Learn from the pairs' Spanish side too.")
@_setting("--refine/--no-refine", "Blend in translations and subwords afterwards.")
@click.option("--grid", "is_grid", is_flag=True, help="The thesis's 24 sizes, windows and tweets.")
@click.option("--tweet-source", multiple=True, metavar="NAME", help="The `source` of the tweets.")
@click.option(
    "--tests", multiple=True, type=_EXISTING, help="A test file, or the folder of the thesis's."
)
@click.option("--all-splits", is_flag=True, help="Also train on validation and test.")
@click.option("--seed", default=0, type=click.IntRange(0, 2**30))
@click.option("--seeds", default=1, type=click.IntRange(1, 100), help="Runs to take the mean of.")
@click.option(
    "--threads", type=click.IntRange(1, 256), help="1 is repeatable. [default: the cores, up to 8]"
)
@options.as_json
def vectors(
    output: Path,
    recipe: str,
    is_grid: bool,
    tweet_source: tuple[str, ...],
    tests: tuple[Path, ...],
    all_splits: bool,
    seed: int,
    seeds: int,
    threads: int | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train word vectors on SOURCE: a snapshot from `ysyry export`, or a corpus.

    Repeat --algorithm, --size, --window or --tweets to train every combination.
    """
    _require_extra()
    from tqdm import tqdm

    from ysyry.storage.snapshots import SPLITS
    from ysyry.training.vectors import probes, runs

    source = training_options.take_source(settings)
    if math.isnan(settings["learning_rate"] or 0):
        raise click.UsageError("--learning-rate must be a number")
    choices = {
        name: value if isinstance(value, tuple) else (value,)
        for name, value in settings.items()
        if value not in (None, ())
    }
    recipes = grid(RECIPES[recipe], {**(THESIS_GRID if is_grid else {}), **choices})
    chosen = probes.read_probes(tests)
    [inputs] = source.read(SPLITS if all_splits else SPLITS[:1])
    is_tweet = _tweets(inputs, tweet_source, any(r.tweets != "all" for r in recipes.values()))
    threads, is_single = threads or min(cores(), 8), len(recipes) == 1
    experiment = runs.Experiment(
        inputs, is_tweet, chosen, range(seed, seed + seeds), threads, is_single
    )
    done = []
    epochs = seeds * sum(each.epochs for each in recipes.values())
    with tqdm(total=epochs, unit="epoch", leave=False, disable=None) as bar:
        for name, each in recipes.items():
            folder = output if is_single else output / name
            done.append(run := experiment.run(name, each, folder, bar.update))
            with bar.external_write_mode():
                terminal.note(f"wrote {folder}: {run.words:,} words from {run.tokens:,} tokens")
                if as_json:
                    print(terminal.as_json(run.as_record()), flush=True)
    if not as_json and (chosen or not is_single):
        terminal.print_columns(runs.table(done), 1)
        if chosen and seeds > 1:
            print(f"\nMeans of {seeds} seeds, ± their standard deviation.")
    if not chosen:
        terminal.note("no tests were run; name them with --tests, or use `ysyry vectors test`")


def _tweets(inputs: "Inputs", sources: tuple[str, ...], matters: bool) -> "Flags":
    from ysyry.training.vectors.sentences import SOCIAL_SOURCES, TWEET_CHARACTERS, find_tweets

    found = find_tweets(inputs.documents, sources or SOCIAL_SOURCES)
    if found.any() or not matters:
        return found
    if sources:
        known = ", ".join(map(repr, inputs.documents["source"].unique()[:10].to_pylist()))
        raise InputError(f"no document has the source {sources[0]!r}; there are {known}")
    terminal.note(
        f"no document is from a social network, so those of up to {TWEET_CHARACTERS} characters "
        "count as tweets; --tweet-source chooses others"
    )
    return find_tweets(inputs.documents, ())


@click.group("vectors")
def explore() -> None:
    """Test, query and plot word vectors.

    MODEL is a folder from `ysyry train vectors`, or any word2vec or fastText file.
    """


def _load(model: Path) -> "Space":
    from ysyry.training.vectors.files import load

    return load(model)


@explore.command()
@_model
@click.argument("tests", nargs=-1, required=True, type=_EXISTING)
@options.encoding
@options.as_json
def test(model: Path, tests: tuple[Path, ...], encoding: str, as_json: bool) -> None:
    """Score MODEL on analogies and similarity.

    TESTS are files of four words a line, CSV files of word1, word2 and score, or the folder of
    the thesis's three.
    """
    _require_extra()
    from ysyry.training.vectors.probes import read_probes

    probes, space = read_probes(tests, encoding), _load(model)
    rows = [["test", "top 1", "top 5", "Spearman", "covered"]]
    for name, probe in probes.items():
        score = probe.score(space)
        if as_json:
            print(terminal.as_json({"test": name, **score.as_record()}))
        cells = [
            "-" if (value := score.values.get(key)) is None else f"{value:.{places}f}"
            for key, places in (("top1", 1), ("top5", 1), ("spearman", 3))
        ]
        rows.append([name, *cells, f"{score.covered}/{score.total}"])
    if not as_json:
        terminal.print_columns(rows, 1)


@explore.command()
@_model
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@click.option("--limit", default=10, type=click.IntRange(1))
@options.as_json
def neighbours(model: Path, words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """List the words nearest to each WORD, with their cosines."""
    _require_extra()
    from ysyry.training.vectors.refinement import guess

    space, is_missing = _load(model), False
    for word, row in zip(words, space.find(words), strict=True):
        vector = guess(space, word) if row is None else space.vectors[row]
        if vector is None:
            terminal.note(f"{word} has no vector, and no known word is spelled like it")
            is_missing = True
            continue
        if row is None:
            terminal.note(f"{word} has no vector; these are the neighbours of its subwords")
        for other, cosine in space.nearest(vector, limit, [] if row is None else [row]):
            if as_json:
                print(
                    terminal.as_json({"word": word, "neighbour": other, "cosine": round(cosine, 4)})
                )
            else:
                print(terminal.cell(word), terminal.cell(other), f"{cosine:.4f}", sep="\t")
    if is_missing:
        raise click.exceptions.Exit(1)


@explore.command()
@_model
@click.argument("words", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--output",
    "-o",
    default="vectors.png",
    type=click.Path(dir_okay=False, path_type=Path),
    help="PNG, SVG or PDF, by its name.",
)
@options.encoding
def plot(model: Path, words: Path, output: Path, encoding: str) -> None:
    """Draw WORDS by PCA, with a letter and a colour for each category.

    WORDS is a CSV file with the columns `word` (or `guarani`) and `category`.
    """
    _require_extra()
    from ysyry.training.vectors.plot import FORMATS, draw, read_categories

    if output.suffix.lower() not in FORMATS:
        raise click.UsageError(f"--output must end in one of {', '.join(FORMATS)}")
    listed = read_categories(words, encoding)
    figure, missing = draw(_load(model), listed)
    figure.savefig(output, bbox_inches="tight")
    if missing:
        terminal.note(f"left out, having no vector: {', '.join(missing)}")
    click.echo(f"wrote {output}: {len(listed) - len(missing)} of {len(listed)} words")
