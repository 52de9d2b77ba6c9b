"""Every command and public function, on a small input and a large one.

`python -m benchmarks.interfaces`. The text is the constitution, Firefox's interface and NLLB-Seed.
"""

import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.processes import ysyry
from benchmarks.stream import DATA, machine, seconds
from ysyry import langid, parallel, spelling
from ysyry.core.texts import read_lines
from ysyry.training.evaluation import Translations, evaluate

_SIZES = (20, 200_000)
# Some tools are for a text or a test set, and not for a corpus. They get this many lines at most.
_TEXT_LINES = 8000
_COMMANDS = (
    ("ingest posts.txt", False),
    ("ingest text.gn text.es", True),
    ("identify posts.txt", False),
    ("identify --tokens posts.txt", False),
    ("spell posts.txt", False),
    ("align text.gn text.es", True),
    ("evaluate other.txt -r text.es", True),
    ("search tetã", False),
    ("concordance tetã", False),
    ("frequencies", False),
    ("stats", False),
    ("pairs", False),
    ("rejects", False),
    ("export snapshot", False),
    ("export snapshot --verify", False),
    ("reprocess", False),
    ("forget absent", False),
    ("doctor", False),
    ("train spelling variants.tsv -o speller", True),
    ("spell text.es --model speller", True),
    ("spell text.es --model speller --foma", True),
    ("train spelling text.gn --restorer -o restorer", True),
)
# These need the `vectors` extra.
_VECTOR_COMMANDS = (
    ("train vectors snapshot --epochs 1 -o vectors", False),
    ("vectors neighbours vectors ha", False),
    ("vectors test vectors analogies.txt", False),
    ("vectors plot vectors words.csv", False),
)
_VARIANTS = DATA / "spelling" / "post-scriptum17.dev.tsv"


def _texts(count: int) -> tuple[list[str], list[str], list[str]]:
    """Posts, numbered so that none comes twice, and the two sides of a parallel text."""
    guarani, spanish = (
        [
            x
            for name in ("constitution", "firefox")
            for x in read_lines(DATA / f"parallel/{name}.{c}")
        ]
        for c in ("gn", "es")
    )
    lines = islice(cycle(read_lines(DATA / "guarani" / "nllb-seed.txt") + guarani), count)
    size = min(count, _TEXT_LINES)
    return [f"{line} {n}" for n, line in enumerate(lines)], guarani[:size], spanish[:size]


def _commands(count: int) -> dict[str, str]:
    posts, guarani, spanish = _texts(count)
    shorter = [line.partition(" ")[2] for line in spanish]
    files = {"posts.txt": posts, "text.gn": guarani, "text.es": spanish, "other.txt": shorter}
    common = [word for word, _ in Counter(" ".join(posts).split()).most_common(50)]
    files |= {
        "variants.tsv": read_lines(_VARIANTS)[: len(guarani)],
        "analogies.txt": read_lines(DATA / "thesis" / "capital-common-countries_gn.txt"),
        "words.csv": ["word,category", *(f"{w},{len(w) % 5}" for w in common if w.isalpha())],
    }
    commands = _COMMANDS + (_VECTOR_COMMANDS if find_spec("gensim") else ())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, lines in files.items():
            Path(name).write_text("\n".join(lines) + "\n", "utf-8")
        return {
            f"`ysyry {command}`{' †' * is_text}": str(ysyry(*command.split()))
            for command, is_text in commands
        }


def _functions(count: int) -> dict[str, str]:
    posts, guarani, spanish = _texts(count)
    page, words = "\n\n".join(posts), " ".join(guarani).split()
    variants = spelling.read_pairs(_VARIANTS)[: len(guarani)]
    speller = spelling.learn(variants)
    calls: dict[str, Callable[[], object]] = {
        "`langid.identify`": partial(langid.identify, posts),
        "`langid.tag_texts`": lambda: list(langid.tag_texts(posts)),
        "`langid.tag` †": partial(langid.tag, words),
        "`langid.class_counts`": partial(langid.class_counts, posts),
        "`langid.paragraphs`": partial(langid.paragraphs, page),
        "`parallel.split_sentences`": partial(parallel.split_sentences, page),
        "`parallel.align` †": partial(parallel.align, guarani, spanish),
        "`spelling.restore`": partial(spelling.restore, page),
        "`spelling.restore_all`": partial(spelling.restore_all, posts),
        "`spelling.learn` †": partial(spelling.learn, variants),
        "`Speller.normalize_text` †": partial(speller.normalize_text, "\n".join(spanish)),
        "`spelling.extract_pairs` †": partial(spelling.extract_pairs, guarani, spanish),
        "`evaluation.evaluate` †": partial(evaluate, Translations.of({"": guarani}, spanish)),
    }
    runs = 5 if count == _SIZES[0] else 1
    return {
        name: f"{1000 * median(seconds(call) for _ in range(runs)):,.1f} ms"
        for name, call in calls.items()
    }


def main() -> None:
    # The first run after an install compiles the kernels.
    _commands(_SIZES[0])
    print(f"{machine()}\n\n| | {_SIZES[0]} lines | {_SIZES[1]:,} lines; † {_TEXT_LINES:,} |")
    for measure in (_commands, _functions):
        small, large = map(measure, _SIZES)
        for name in small:
            print(f"| {name} | {small[name]} | {large[name]} |", flush=True)


if __name__ == "__main__":
    main()
