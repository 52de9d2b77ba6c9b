"""`ysyry evaluate`."""

import csv
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ysyry.app import options, terminal
from ysyry.core.errors import InputError

if TYPE_CHECKING:
    from ysyry.training.evaluation import Evaluation

_INPUT = click.Path(exists=True, allow_dash=True, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)
_CLEAN_WORDS = 100
_PLACES = 4


@click.command()
@click.argument("systems", metavar="[HYPOTHESIS]...", nargs=-1, type=_INPUT)
@click.option(
    "--reference",
    "-r",
    "references",
    multiple=True,
    required=True,
    type=_INPUT,
    help="Repeat it for several references.",
)
@click.option("--domains", type=_INPUT, metavar="FILE", help="Names each line's domain.")
@click.option("--by-length", is_flag=True, help="Score short and long lines apart.")
@click.option(
    "--language",
    "-l",
    metavar="CODE",
    help="The translations', for METEOR. Told from a reference named *.gn or *.es.",
)
@click.option("--metrics", "-m", default="bleu,chrf,chrf++,ter,nist,meteor", metavar="NAMES")
@click.option("--beta", default=2.0, type=click.FloatRange(0, 100), help="chrF's weight of recall.")
@click.option("--resamples", default=1000, type=click.IntRange(0, 100_000), help="0 for none.")
@click.option("--seed", default=12345, type=click.IntRange(0))
@click.option("--normalize", is_flag=True, help="One apostrophe, and composed accents.")
@click.option("--tokenize", is_flag=True, help="Set punctuation apart from words.")
@click.option("--lowercase", is_flag=True)
@click.option("--drop-empty", is_flag=True, help="Leave out lines with an empty reference.")
@click.option(
    "--max-words", type=click.IntRange(1), help="Leave out lines with a longer reference."
)
@click.option(
    "--clean", is_flag=True, help=f"The last four together, with a limit of {_CLEAN_WORDS} words."
)
@click.option("--sentences", type=_OUTPUT, metavar="FILE", help="Write each line's scores as CSV.")
@click.option("--report", type=_OUTPUT, metavar="FILE", help="Write an HTML page with charts.")
@options.encoding
@options.as_json
def evaluate(
    systems: tuple[Path, ...],
    references: tuple[Path, ...],
    domains: Path | None,
    by_length: bool,
    language: str | None,
    metrics: str,
    beta: float,
    resamples: int,
    seed: int,
    clean: bool,
    sentences: Path | None,
    report: Path | None,
    encoding: str,
    as_json: bool,
    **steps: Any,
) -> None:
    """Score translations against their references.

    Gives BLEU, chrF, chrF++, TER, NIST and METEOR. Each HYPOTHESIS is one system's output, line for
    line with the references; the others are tested against the first. For several domains, give
    folders with one file for each domain.
    """
    from ysyry.core.texts import STANDARD_INPUT
    from ysyry.training import evaluation as scoring
    from ysyry.training.evaluation import lengths
    from ysyry.training.evaluation.preparation import typing_mismatches
    from ysyry.training.evaluation.report import html_report
    from ysyry.training.evaluation.translations import domain_files

    if not systems and sys.stdin.isatty():
        raise click.UsageError("name a file of translations, or pipe them in")
    if math.isnan(beta) or 0 < resamples < 40:
        raise click.UsageError("--beta must be a number, and --resamples either 0 or at least 40")
    if by_length and (domains or references[0].is_dir()):
        raise click.UsageError("--by-length takes the place of domains: give only files")
    systems = systems or (STANDARD_INPUT,)
    files = [file for each in domain_files([*references, *systems]).values() for file in each]
    _check_outputs([path for path in (sentences, report) if path], [*files, domains or files[0]])
    how = scoring.Preparation(**steps)
    if clean:
        how = scoring.Preparation(how.normalize, True, True, True, how.max_words or _CLEAN_WORDS)
    read = scoring.read_translations(systems, references, domains, encoding)
    translations = scoring.prepare(read, how)
    if by_length:
        translations = lengths.by_length(translations)
    if dropped := len(read.numbers) - len(translations.numbers):
        terminal.note(f"left out {dropped:,} of {len(read.numbers):,} lines")
    for mismatch in typing_mismatches(translations):
        terminal.note(f"warning: {mismatch}, which can lower scores; --normalize makes them alike")
    language = language or {".gn": "gn", ".es": "es"}.get(files[0].suffix)
    names = tuple(dict.fromkeys(name.strip().lower() for name in metrics.split(",")))
    settings = scoring.Settings(names, beta, language, resamples, seed, how.lowercase)
    evaluation = scoring.evaluate(translations, settings)
    if sentences:
        _write_sentences(evaluation, sentences)
    if report:
        report.write_text(html_report(evaluation, how.steps), "utf-8", "backslashreplace")
    (_print_json if as_json else _print_table)(evaluation, how.steps)


def _check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"{path} is another of this command's files; write to a new name")
        if not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}")
        taken.add(path.resolve())


def _print_json(evaluation: "Evaluation", steps: list[str]) -> None:
    from ysyry.training.evaluation.meteor import stages

    def rounded(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rounded(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return list(map(rounded, value))
        return round(value, _PLACES) if isinstance(value, float) else value

    for system, domain, lines, scores, differences in evaluation.results:
        row: dict[str, Any] = {"system": system, "domain": domain, "lines": lines}
        row |= {name: each.value for name, each in scores.items()}
        if evaluation.settings.resamples:
            row["intervals"] = {name: each.interval for name, each in scores.items()}
        if differences:
            row["baseline"] = evaluation.results[0].system
            row["differences"] = {name: each._asdict() for name, each in differences.items()}
        if "meteor" in scores:
            row["meteor_stages"] = list(stages(evaluation.settings.language))
        row |= {"preprocessing": steps, "signatures": evaluation.signatures}
        print(terminal.as_json(rounded(row)))


def _print_table(evaluation: "Evaluation", steps: list[str]) -> None:
    from ysyry.training.evaluation.report import cell, notes

    rows = [["domain", "system", "lines", *(f"{title} " for title in evaluation.titles.values())]]
    for system, domain, lines, scores, differences in evaluation.results:
        cells = [
            cell(name, each) + ("*" if differences.get(name, each).is_significant else " ")
            for name, each in scores.items()
        ]
        rows.append([domain, system, f"{lines:,}", *cells])
    terminal.print_columns(rows, 2)
    remarks = [*notes(evaluation, steps), *evaluation.signatures.values()]
    if "meteor" in evaluation.titles and not evaluation.settings.language:
        remarks.append("METEOR matched exact words only; --language adds stems or spellings.")
    print("", *map(terminal.one_line, remarks), sep="\n")


def _write_sentences(evaluation: "Evaluation", path: Path) -> None:
    references, systems, domains, numbers = evaluation.translations
    others = [f"reference_{number}" for number in range(2, len(references) + 1)]
    # Without the byte order mark, Excel misreads every accent.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["domain", "line", "system", *evaluation.titles, "hypothesis", "reference", *others]
        )
        for row, system, scores in evaluation.sentences():
            texts = [terminal.cell(lines[row]) for lines in (systems[system], *references)]
            place = [terminal.cell(domains[row]), numbers[row], terminal.cell(system)]
            writer.writerow([*place, *(round(score, _PLACES) for score in scores.values()), *texts])
