"""Trains a translator and scores it: `python -m benchmarks.translation FOLDER --minutes 20`.

Other options go to `ysyry train translator`. A model that FOLDER already has is only scored.
"""

import argparse
import subprocess
import time
from pathlib import Path

from nltk.tokenize import word_tokenize
from nltk.translate.bleu_score import corpus_bleu
from nltk.translate.chrf_score import corpus_chrf

from benchmarks.processes import YSYRY
from benchmarks.stream import machine
from benchmarks.translation_data import TEST_SETS, prepare
from ysyry.core.orthography import tidy
from ysyry.core.texts import read_lines
from ysyry.training.evaluation import Settings, Translations, evaluate
from ysyry.training.translator.material import Pair, is_balanced
from ysyry.training.translator.recipe import BEAM, LANGUAGES, other


def translated(model: Path, source: Path, into: str, samples: int = 0) -> list[str]:
    command = [YSYRY, "translate", str(source), "--model", str(model), "--to", into]
    command += ["--samples", str(samples)]
    return subprocess.check_output(command, encoding="utf-8").split("\n")[:-1]


def as_the_thesis(lines: list[str], references: list[str]) -> tuple[float, float]:
    """NLTK's BLEU, and its chrF with beta 3, on lower-cased tokens with one puso."""
    given, wanted = (
        [word_tokenize(tidy(line).lower(), preserve_line=True) for line in side]
        for side in (lines, references)
    )
    return 100 * corpus_bleu([[each] for each in wanted], given), 100 * corpus_chrf(wanted, given)


def scores(lines: list[str], references: list[str]) -> str:
    [result] = evaluate(
        Translations.of({"": lines}, references), Settings(("bleu", "chrf"))
    ).results
    bleu, chrf = result.scores.values()
    low, high = chrf.interval or (0, 0)
    theirs = " | ".join(f"{score:.1f}" for score in as_the_thesis(lines, references))
    return f"{bleu.value:.1f} | {chrf.value:.1f} ±{(high - low) / 2:.1f} | {theirs}"


def beside_transformers(model: Path, source: Path) -> None:
    """The whole command, against `generate` on the same weights, loaded beforehand."""
    import torch
    import transformers

    lines = read_lines(source)
    started = time.perf_counter()
    translated(model, source, "es")
    ours = time.perf_counter() - started
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(model)
    started, lines = time.perf_counter(), sorted(lines, key=len)
    for first in range(0, len(lines), 32):
        texts = [f"<2es>{tidy(line)}</s>" for line in lines[first : first + 32]]
        batch = tokenizer(texts, padding=True, return_tensors="pt", return_token_type_ids=False)
        with torch.inference_mode():
            network.generate(**batch, num_beams=BEAM, max_new_tokens=2 * batch.input_ids.shape[1])
    theirs = time.perf_counter() - started
    print(f"\n{len(lines):,} lines: ysyry translate {ours:.1f} s, Transformers {theirs:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="translator", help="Its name inside the folder.")
    parser.add_argument("--speed", action="store_true", help="Time it beside Transformers.")
    parser.add_argument("--samples", type=int, default=0, help="For `ysyry translate`.")
    options, passed_on = parser.parse_known_args()
    folder, model = options.folder, options.folder / options.model
    if not (folder / "snapshot").exists():
        prepare(folder)
    if not model.exists():
        command = [YSYRY, "train", "translator", folder / "snapshot", "--all-splits", "-o", model]
        subprocess.run([*command, *passed_on], check=True)
    print(f"{machine()}\n\n| Test | Into | BLEU | chrF | NLTK's BLEU | NLTK's chrF3 |")
    for name in TEST_SETS:
        for into in LANGUAGES:
            source = folder / f"{name}.{other(into)}"
            references = read_lines(folder / f"{name}.{into}")
            lines = translated(model, source, into, options.samples)
            print(f"| {name} | {into} | {scores(lines, references)} |")
            if name == "news":
                pairs = map(Pair, read_lines(source), references)
                even = [row for row, pair in enumerate(pairs) if is_balanced(pair)]
                sides = ([side[row] for row in even] for side in (lines, references))
                print(f"| its {len(even):,} pairs of like length | | {scores(*sides)} |")
            print(f"| a copy of the source | | {scores(read_lines(source), references)} |")
    if options.speed:
        beside_transformers(model, folder / "americasnlp.gn")


if __name__ == "__main__":
    main()
