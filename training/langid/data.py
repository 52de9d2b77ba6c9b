"""Reads a folder of training text, and divides it for validation."""

import gzip
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ysyry.core.compiled import Strings
from ysyry.core.errors import InputError
from ysyry.core.orthography import search_keys
from ysyry.core.tokens import HANDLE, LINK, tokenize
from ysyry.langid.tagger import STATES
from ysyry.langid.words import ENGLISH, GUARANI, OTHER, PORTUGUESE, SPANISH
from ysyry.training.held_out import NEVER_TRAINED

_BY_CODE = {"spa": SPANISH, "por": PORTUGUESE, "eng": ENGLISH}


@dataclass(frozen=True)
class Source:
    """One file's lines. `collection` groups the files that were gathered together."""

    collection: str
    code: str
    language: int
    lines: list[str]
    is_social: bool
    is_running_text: bool = True

    @property
    def is_paraguayan(self) -> bool:
        """Posts filed as Spanish that hold some real Guaraní."""
        return self.collection.startswith("py-")


class Tagged(NamedTuple):
    collection: str
    tokens: list[str]
    states: list[str]

    @property
    def line(self) -> str:
        """GUA-SPA writes `URL` for each link."""
        return " ".join("http://url" if token == "URL" else token for token in self.tokens)


def read_tagged(folder: Path) -> list[Tagged]:
    return [sentence for path in _texts(folder / "tokens") for sentence in _read_tagged(path)]


def read_sources(folder: Path) -> list[Source]:
    guarani = [
        make_source(p.name.split(".")[0], "grn", _lines(p)) for p in _texts(folder / "guarani")
    ]
    other = [
        make_source(p.parent.name, p.name.split(".")[0], _lines(p))
        for p in _texts(folder / "other")
    ]
    if not guarani or not any(source.language == SPANISH for source in other):
        raise InputError(
            f"{folder}: training needs guarani/NAME.txt and other/COLLECTION/spa.txt, "
            "with one text a line"
        )
    by_file = groupby(read_tagged(folder), lambda sentence: sentence.collection)
    tagged = [_tagged_source(name, list(sentences)) for name, sentences in by_file]
    return [*guarani, *_parallel(folder / "parallel"), *tagged, *other]


def line_buckets(lines: list[str], count: int, salt: int = 0) -> list[int]:
    """A bucket for each line, the same for lines that differ in case, marks or punctuation."""
    keys = search_keys(Strings.of(lines)).to_list()
    return [
        zlib.crc32("".join(filter(str.isalpha, key)).encode(), salt) // 7 % count for key in keys
    ]


def select(source: Source, keep: list[bool]) -> Source:
    return replace(source, lines=[line for line, k in zip(source.lines, keep, strict=True) if k])


def folds(sources: list[Source], count: int) -> Iterator[tuple[list[Source], list[Source]]]:
    """Yield (training, validation) so that each line is validated once.

    Other languages leave by whole files, so validation meets collections and languages that
    training never saw. Guaraní has too few informal sources for that and leaves line by line, as
    do its translations, and any class that has only one file.
    """
    files = Counter(source.language for source in sources)
    translated = {source.collection for source in sources if source.language == GUARANI}
    load: Counter[tuple[int, bool, int]] = Counter()
    buckets = {}
    for index in sorted(range(len(sources)), key=lambda i: -len(sources[i].lines)):
        source = sources[index]
        if source.collection in translated or files[source.language] == 1:
            buckets[index] = line_buckets(source.lines, count)
            continue
        _, fold = min((load[source.language, source.is_social, f], f) for f in range(count))
        load[source.language, source.is_social, fold] += len(source.lines)
        buckets[index] = [fold] * len(source.lines)
    for fold in range(count):
        training = [select(s, [b != fold for b in buckets[i]]) for i, s in enumerate(sources)]
        validation = [select(s, [b == fold for b in buckets[i]]) for i, s in enumerate(sources)]
        yield [s for s in training if s.lines], [s for s in validation if s.lines]


def _texts(folder: Path) -> list[Path]:
    return sorted([*folder.rglob("*.txt"), *folder.rglob("*.txt.gz")])


def _lines(path: Path) -> list[str]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            return [line.strip() for line in file if line.strip()]
    except (UnicodeDecodeError, OSError, EOFError) as error:
        raise InputError(f"{path}: cannot be read as UTF-8 text: {error}") from error


def make_source(collection: str, code: str, lines: list[str]) -> Source:
    tokens = tokenize(Strings.of(lines))
    kinds = tokens.form_kinds[tokens.form_ids]
    return Source(
        collection,
        code,
        GUARANI if code == "grn" else _BY_CODE.get(code, OTHER),
        lines,
        is_social=np.isin(kinds, (HANDLE, LINK)).sum() > 0.05 * len(lines),
        is_running_text=len(kinds) > 3 * len(lines),
    )


def _parallel(folder: Path) -> Iterator[Source]:
    for path in sorted(folder.glob("*")):
        code = {".gn": "grn", ".es": "spa"}.get(path.suffix)
        if code and not path.name.startswith(NEVER_TRAINED):
            yield make_source(path.stem, code, _lines(path))


def _tagged_source(collection: str, sentences: list[Tagged]) -> Source:
    lines = [s.line for s in sentences if not {"gn", "mix"}.isdisjoint(s.states)]
    return make_source(collection, "grn", lines)


def _read_tagged(path: Path) -> list[Tagged]:
    """GUA-SPA's format: a line for each token, with its number, itself and its label."""
    sentences: list[Tagged] = []
    for line in _lines(path):
        cells = line.split("\t")
        if line.startswith("#") and len(cells) != 3:
            continue
        state = len(cells) == 3 and (
            cells[2][:4] if cells[2].startswith("ne-") else cells[2].partition("-")[0]
        )
        if state not in STATES:
            raise InputError(
                f"{path}: expected a number, a token and a GUA-SPA label in {line[:80]!r}"
            )
        if cells[0] == "1" or not sentences:
            sentences.append(Tagged(path.name.split(".")[0], [], []))
        sentences[-1].tokens.append(cells[1])
        sentences[-1].states.append(str(state))
    return sentences
