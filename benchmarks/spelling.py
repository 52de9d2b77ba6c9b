"""Spelling: the methods' precision and recall, and the restorer's accuracy, speed and effect.

python -m benchmarks.spelling [DATA]
"""

import gzip
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.processes import YSYRY, timed
from benchmarks.stream import DATA
from ysyry import spelling
from ysyry.core.compiled import Strings
from ysyry.core.orthography import search_keys, spelling_keys
from ysyry.core.texts import read_lines
from ysyry.spelling.speller import words_of
from ysyry.training import spelling as training

_SYSTEMS: dict[str, dict[str, Any]] = {
    "memorise": {"method": "memorise"},
    "substring": {"method": "substring"},
    "  minimum frequency 2": {"method": "substring", "min_count": 2},
    "  2 rules a word, parallel": {"method": "substring", "rules_per_word": 2},
    "  2 rules a word, sequential": {
        "method": "substring",
        "rules_per_word": 2,
        "sequential": True,
    },
    "  2 rules a word, not minimal": {"method": "substring", "rules_per_word": 2, "minimal": False},
    "  no post-filter": {"method": "substring", "post_filter": False},
    "  rules only": {"method": "substring", "rules_only": True},
    "inductive": {"method": "inductive"},
    "  20% counter-examples": {"method": "inductive", "tolerance": 0.2},
    "  rules only, minimum frequency 1": {
        "method": "inductive",
        "rules_only": True,
        "min_count": 1,
    },
    "combined": {},
    "  no word list": {"language": None},
}
_COPIES = 60


def unified(texts: list[str]) -> list[str]:
    """Lower case and decomposed, with one puso and one nasal mark."""
    return spelling_keys(Strings.of(texts)).to_list()


def stripped(texts: list[str]) -> list[str]:
    """Lower case, with no puso and no mark: ñ is n."""
    marks = dict.fromkeys([ord("'"), *range(0x300, 0x370)])
    return [text.translate(marks) for text in unified(texts)]


def words(texts: Iterable[str]) -> list[str]:
    """Hyphens divide words."""
    return unified([part for word in words_of("\n".join(texts)) for part in word.split("-")])


def matches(originals: list[str], restored: list[str]) -> list[bool]:
    return [a == b for a, b in zip(words(originals), words(restored), strict=True)]


def share_changed(texts: list[str], **options: Any) -> float:
    """Of the pieces between spaces, byte for byte."""
    restored = spelling.restore_all(texts, **options).to_pylist()
    before, after = (" ".join(side).split() for side in (texts, restored))
    return sum(a != b for a, b in zip(before, after, strict=True)) / len(before)


def methods(data: Path) -> None:
    train, dev = (
        spelling.read_pairs(data / f"spelling/post-scriptum17.{part}.tsv")
        for part in ("train", "dev")
    )
    print(f"{'':36}{'P':>6}{'R':>6}{'F':>6}{'rules':>7}{'CPU s':>7}")
    for name, options in _SYSTEMS.items():
        started = time.process_time()
        speller = spelling.learn(train, **options)
        seconds = time.process_time() - started
        scores = "".join(f"{value:6.1f}" for value in spelling.score(speller.normalize, dev))
        print(f"{name:36}{scores}{len(speller.rules.rules):7}{seconds:7.1f}", flush=True)


def accuracy(data: Path) -> None:
    # Settings were chosen on the other lines.
    held_out = read_lines(data / "parallel/flores.dev.gn")[1::2]
    bare, counts = stripped(held_out), Counter(words(training.read_guarani(data)))
    forms = [form for form, _ in reversed(counts.most_common())]
    commonest = dict(zip(stripped(forms), forms, strict=True))
    is_unseen = [word not in commonest for word in words(bare)]
    print(f"\nFLORES: {len(is_unseen):,} words, {sum(is_unseen):,} unseen")
    for name, restored in {
        "nothing": bare,
        "commonest form": [commonest.get(word, word) for word in words(bare)],
        "restore": spelling.restore_all(bare).to_pylist(),
        "restore, no loans": spelling.restore_all(bare, loans=False).to_pylist(),
    }.items():
        right = matches(held_out, restored)
        unseen = [is_right for is_right, is_new in zip(right, is_unseen, strict=True) if is_new]
        print(f"{name:20}{sum(right) / len(right):7.1%}, unseen {sum(unseen) / len(unseen):.1%}")
    with gzip.open(data / "other/ta1c/spa.txt.gz", "rt", encoding="utf-8") as file:
        spanish = file.read().splitlines()
    for name, share in {
        "FLORES as it is": share_changed(held_out),
        "  in lower case": share_changed([line.lower() for line in held_out]),
        "  thorough": share_changed(held_out, thorough=True),
        "Spanish tweets": share_changed(spanish),
        "  stripped": share_changed(stripped(spanish)),
    }.items():
        print(f"{name:20}{share:7.3%} of words changed")


def vocabulary(data: Path) -> None:
    tweets = read_lines(data / "guarani/josa.txt")
    left_out = set(search_keys(Strings.of(tweets)).to_list())
    lines = training.read_guarani(data)
    keys = search_keys(Strings.of(lines)).to_list()
    model = training.train([a for a, key in zip(lines, keys, strict=True) if key not in left_out])
    print(f"\n{len(tweets):,} tweets, with a model that has not seen them")
    for name, texts in {
        "as typed": tweets,
        "restored": spelling.restore_all(tweets, model).to_pylist(),
        "thorough": spelling.restore_all(tweets, model, thorough=True).to_pylist(),
        "stripped": stripped(tweets),
    }.items():
        lowered, alike = (
            set(words_of("\n".join(texts).lower())),
            unified(words_of("\n".join(texts))),
        )
        print(f"{name:10}{len(lowered):7,} lower-case words,{len(set(alike)):7,} once unified")


def _seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return sorted(times)[repeats // 2]


def _command_seconds(text: str) -> float:
    return timed(YSYRY, "spell", given=text)[0]


def speed(data: Path) -> None:
    lines = stripped(read_lines(data / "parallel/flores.dev.gn"))
    count, long_text = len(" ".join(lines).split()), "\n".join(lines * _COPIES)
    print(f"\nwords a CPU second, on {count:,} stripped words")
    for name, seconds in {
        "restore_all": _seconds(partial(spelling.restore_all, lines)),
        "restore, line by line": _seconds(lambda: [spelling.restore(line) for line in lines]),
        f"restore, {_COPIES} copies": _seconds(partial(spelling.restore, long_text), 1) / _COPIES,
        f"command, {_COPIES} copies": _command_seconds(long_text) / _COPIES,
    }.items():
        print(f"{name:24}{count / seconds:12,.0f}")
    print(f"restore, one word: {_seconds(partial(spelling.restore, 'mbae'), 999) * 1e6:.0f} µs")
    print(f"command, one word: {_command_seconds('mbae'):.2f} s")


if __name__ == "__main__":
    for part in (methods, accuracy, vocabulary, speed):
        part(Path(sys.argv[1] if len(sys.argv) > 1 else DATA))
