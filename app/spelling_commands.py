"""`ysyry spell` and `ysyry train spelling`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ysyry.app import options, terminal
from ysyry.core.errors import InputError

if TYPE_CHECKING:
    from ysyry.spelling import Speller

_FOMA_FILE = "speller.foma"


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=options.FILE_OR_INPUT)
@click.option("--thorough", is_flag=True, help="Do not trust a line because it has some marks.")
@click.option(
    "--loans/--no-loans", default=True, help="Put accents on Spanish loans among Guaraní words."
)
@click.option(
    "--model", type=click.Path(exists=True, path_type=Path), help="From `ysyry train spelling`."
)
@click.option(
    "--foma", is_flag=True, help="Write the --model as a foma script, covering the files' words."
)
@options.encoding
def spell(
    paths: tuple[Path, ...],
    thorough: bool,
    loans: bool,
    model: Path | None,
    foma: bool,
    encoding: str,
) -> None:
    """Restore the pusos, nasal marks and accents of Guaraní text.

    Reads plain text, from files or standard input, and writes it out line for line.
    """
    from ysyry import spelling
    from ysyry.core.texts import STANDARD_INPUT, read_text
    from ysyry.spelling.model_file import MODEL_FILE

    has_rules = model and model.is_dir() and not (model / MODEL_FILE).exists()
    speller = spelling.load_speller(model) if model and has_rules else None
    if speller and (thorough or not loans):
        raise click.UsageError("--thorough and --no-loans are for a restorer, not for rules")
    if foma:
        from ysyry.spelling.speller import words_of

        if not speller:
            raise click.UsageError("--foma needs a --model that was learnt from pairs of words")
        words = [word for path in paths for word in words_of(read_text(path, encoding))]
        _write(spelling.to_foma(speller, words))
        return
    if not paths and sys.stdin.isatty():
        raise click.UsageError("name a file, or pipe text in")
    restorer = spelling.load_model(model) if model and not speller else None
    for path in paths or [STANDARD_INPUT]:
        text = read_text(path, encoding)
        text += "\n" * (text[-1:] not in ("", "\n"))
        if speller:
            _write(speller.normalize_text(text))
        else:
            _write(spelling.restore(text, restorer, thorough=thorough, loans=loans))


def _write(text: str) -> None:
    if sys.stdout.isatty():
        text = re.sub(f"(?![\t\n]){terminal.CONTROLS}", " ", text)
    sys.stdout.write(text)


@click.command()
@click.argument("source", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.argument("parallel", type=options.FILE_OR_INPUT, required=False)
@click.option("--output", "-o", default="spelling-model", type=options.FOLDER)
@click.option("--force", is_flag=True, help="Replace a model in that folder, with any edits to it.")
@click.option(
    "--method",
    default="combined",
    type=click.Choice(["combined", "memorise", "substring", "inductive"]),
)
@click.option(
    "--test", type=options.FILE_OR_INPUT, help="Pairs on which to give precision, recall and F."
)
@click.option(
    "--standard", type=options.FILE_OR_INPUT, multiple=True, help="More text in the standard."
)
@click.option(
    "--language",
    default="auto",
    metavar="CODE",
    help="Combined: the standard's word list, such as es, or none.",
)
@click.option("--rules-only", is_flag=True, help="Apply the rules to memorised words too.")
@click.option(
    "--min-count",
    type=int,
    metavar="N",
    help="Words that must show a rule's change: 1, or for inductive rules from 1,000 words up, 2.",
)
@click.option("--tolerance", default=0.0, help="Inductive: the share of counter-examples allowed.")
@click.option("--rules-per-word", default=1, metavar="N", help="Substring: up to 3.")
@click.option("--sequential/--parallel", help="Substring: whether rules feed one another.")
@click.option(
    "--minimal/--no-minimal", default=True, help="Substring: least changes, with context."
)
@click.option(
    "--post-filter/--no-post-filter",
    default=True,
    help="Substring: choose the candidate that is commonest in the standard.",
)
@click.option("--restorer", is_flag=True, help="Train a restorer of Guaraní's marks instead.")
@options.encoding
def spelling(
    source: Path,
    parallel: Path | None,
    output: Path,
    force: bool,
    restorer: bool,
    encoding: str,
    **learning: Any,
) -> None:
    """Learn rules from a variant of a language to its standard.

    SOURCE has a variant and its standard form on each line, with a tab between them. Or it has
    sentences, and PARALLEL has them in the standard. With --restorer, it is well-spelt Guaraní:
    a text file, or a folder with guarani/NAME.txt and parallel/NAME.gn.
    """
    from ysyry.spelling.model_file import MODEL_FILE, save_model
    from ysyry.spelling.speller_files import RULES_FILE

    own, other = (MODEL_FILE, RULES_FILE) if restorer else (RULES_FILE, MODEL_FILE)
    if (output / other).exists():
        raise InputError(f"{output} holds another kind of model; give --output another name")
    if (output / own).exists() and not force:
        raise InputError(f"{output} holds a model; give --output another name, or pass --force")
    if restorer:
        from ysyry.training import spelling as training

        sources = {click.get_current_context().get_parameter_source(name) for name in learning}
        if parallel or ParameterSource.COMMANDLINE in sources:
            raise click.UsageError("--restorer takes one SOURCE, and none of the rules' options")
        model = training.train(training.read_guarani(source, encoding))
        output.mkdir(parents=True, exist_ok=True)
        save_model(model, output / MODEL_FILE)
    elif source.is_dir():
        raise click.UsageError("name a file of pairs; a folder of text is for --restorer")
    else:
        speller = _learn(source, parallel, output, encoding, **learning)
        click.echo(f"{len(speller.words):,} words and {len(speller.rules.rules):,} rules")
    click.echo(f"wrote {output}; use it with `ysyry spell --model {output}`")


def _learn(
    source: Path,
    parallel: Path | None,
    output: Path,
    encoding: str,
    test: Path | None,
    standard: tuple[Path, ...],
    language: str,
    **settings: Any,
) -> "Speller":
    from ysyry import spelling
    from ysyry.core.texts import read_lines

    tested = spelling.read_pairs(test, encoding) if test else []
    if parallel:
        pairs = spelling.extract_pairs(read_lines(source, encoding), read_lines(parallel, encoding))
    else:
        pairs = spelling.read_pairs(source, encoding)
    text = [line for path in standard for line in read_lines(path, encoding)]
    code = None if language == "none" else language
    speller = spelling.learn(pairs, standard=text, language=code, **settings)
    spelling.save_speller(speller, output)
    script = spelling.to_foma(speller, [variant for variant, _ in tested])
    (output / _FOMA_FILE).write_text(script, "utf-8", newline="\n")
    if speller.weights:
        click.echo(f"word list: {speller.settings.language or 'none'}")
    if test:
        rows = {"memorise": spelling.learn(pairs, "memorise"), speller.settings.method: speller}
        click.echo(f"{'':10}{'precision':>10}{'recall':>10}{'F':>10}")
        for name, each in rows.items():
            scores = spelling.score(each.normalize, tested)
            click.echo(f"{name:10}" + "".join(f"{value:10.1f}" for value in scores))
    return speller
