"""What a check is given, and what it finds."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from ysyry.core.errors import ServiceUnavailableError, YsyryError
from ysyry.core.settings_file import SettingsFile

Status = Literal["ok", "warning", "failed", "skipped"]

_Answer = TypeVar("_Answer")


class Finding(NamedTuple):
    check: str
    status: Status
    detail: str
    remedy: str | None = None


class Note(NamedTuple):
    """A finding, as its check words it."""

    status: Status
    detail: str
    remedy: str | None = None


class SetUp(NamedTuple):
    file: SettingsFile
    corpus: str
    brokers: str | None
    search_url: str | None
    seconds: float

    def within_time(self, what: str, ask: Callable[[], _Answer]) -> _Answer:
        """The clients' own limits suit daemons, and run to minutes."""
        answer: Future[_Answer] = Future()

        def run() -> None:
            try:
                answer.set_result(ask())
            except Exception as error:
                answer.set_exception(error)

        (thread := threading.Thread(target=run, daemon=True)).start()
        thread.join(self.seconds)
        if not answer.done():
            raise ServiceUnavailableError(f"{what} did not answer within {self.seconds:g} s")
        return answer.result()


class _FailedError(Exception):
    def __init__(self, problem: Exception, remedy: str) -> None:
        self.note = Note("failed", str(problem), remedy)


@contextmanager
def mended_by(remedy: str) -> Iterator[None]:
    """An error inside ends the check, as its last finding."""
    try:
        yield
    except (YsyryError, OSError) as error:
        raise _FailedError(error, remedy) from error


def findings_of(
    name: str, check: Callable[[SetUp], Iterator[Note]], set_up: SetUp
) -> list[Finding]:
    notes: list[Note] = []
    try:
        with mended_by("Correct that setting; docs/operations.md lists them"):
            notes.extend(check(set_up))
    except _FailedError as failure:
        notes.append(failure.note)
    return [Finding(name, *note) for note in notes]


def nearest_existing(path: Path) -> Path:
    path = path.expanduser().absolute()
    return next(place for place in (path, *path.parents) if os.path.lexists(place))


def is_writable(folder: Path) -> bool:
    """Or could be made."""
    place = nearest_existing(folder)
    return place.is_dir() and os.access(place, os.W_OK | os.X_OK)
