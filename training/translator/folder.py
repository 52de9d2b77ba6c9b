"""A translator's folder: the names of its files, and the record of how it was trained."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from ysyry.core.errors import InputError
from ysyry.training.translator.recipe import Budget, Recipe

RECORD, TOKENIZER, ENGINE = "translator.json", "tokenizer.json", "ctranslate2"
CHECKPOINT, CURVE_TABLE, CURVE_PLOT = "checkpoint.pt", "curve.csv", "curve.png"
STAGING, _LOCK = ".staged-", ".lock"
FORMAT_VERSION = 1


@dataclass
class Point:
    """One evaluation. `chrf` and `bleu` are on the dev pairs, by the language translated into."""

    step: int
    epochs: float
    minutes: float
    loss: float
    chrf: dict[str, float]
    bleu: dict[str, float]

    @property
    def merit(self) -> float:
        return sum(self.chrf.values()) / len(self.chrf)


@dataclass
class Record:
    """`inputs` has what each start of the run read; `curve` has each evaluation."""

    recipe: Recipe
    budget: Budget
    inputs: list[dict[str, Any]] = field(default_factory=list)
    curve: list[Point] = field(default_factory=list)
    back_translated: dict[str, int] = field(default_factory=dict)
    best: Point | None = None
    format_version: int = FORMAT_VERSION


def read_record(path: Path) -> Record:
    try:
        record = msgspec.json.decode((path / RECORD).read_bytes(), type=Record)
    except (OSError, msgspec.MsgspecError) as error:
        raise InputError(
            f"{path} is not a translator ({error}); make one with `ysyry train translator`"
        ) from error
    if record.format_version > FORMAT_VERSION:
        raise InputError(f"{path} has the format {record.format_version}; upgrade ysyry to read it")
    return record


def write_record(record: Record, path: Path) -> None:
    with replacing(path / RECORD) as file:
        file.write(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The old file stays until the new one is whole."""
    with (staged := path.with_name(STAGING + path.name)).open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    staged.replace(path)


@contextmanager
def claimed(path: Path, resumes: bool) -> Iterator[Record | None]:
    """Holds the folder for one run, and gives the record of the run that is resumed."""
    from filelock import FileLock, Timeout

    if resumes and not (path / CHECKPOINT).exists():
        raise InputError(f"{path} has no {CHECKPOINT} to resume from")
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is training in {path}") from None
    with lock:
        for left in path.glob(f"{STAGING}*"):
            shutil.rmtree(left) if left.is_dir() else left.unlink()
        if not resumes and any(path.glob("[!.]*")):
            advice = "go on with --resume, or " * (path / CHECKPOINT).exists()
            raise InputError(f"{path} already holds something; {advice}choose another --output")
        yield read_record(path) if resumes else None
