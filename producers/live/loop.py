"""The loop that every live source runs in: cursors, retries, counters and a clean stop."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from ysyry.core import health
from ysyry.core.errors import InputError, ServiceError, ServiceUnavailableError
from ysyry.producers import source_health
from ysyry.producers.delivery import Deliver, backoff, rest_until
from ysyry.producers.live.journal import Journal

_LONGEST_BACKOFF = 300
# A run that is meant to end gives up after this many failures in a row, or a longer wait.
_ATTEMPTS_ONCE, _LONGEST_WAIT_ONCE = 5, 900
_REPORT_SECONDS = 60

_log = logging.getLogger(__name__)


class Step(NamedTuple):
    """Posts, and the cursor that lies just past them. `gap` says what could not be read."""

    posts: pa.Table | None
    cursor: Any
    gap: str | None = None


class Source(Protocol):
    name: str

    def read(self, cursor: Any) -> Generator[Step, None, float]:
        """One turn, from a cursor that it gave before, or None. Returns the seconds to the next.

        With 0 it has more already, and only gives way to the others. A cursor is anything that
        JSON can hold. Raise ServiceUnavailableError to be asked again,
        and ServiceError, with what to do about it, to be given up.
        """


@dataclass
class Progress:
    """One source's counters: `records`, `retries` and `gaps`."""

    source: Source
    counts: Counter[str] = field(default_factory=Counter)
    problem: str | None = None
    failures: int = 0
    due: float = 0.0


@dataclass
class Collector:
    """`deliver` returns once its posts are durable. `summary` words the counts for the log."""

    journal: Journal
    deliver: Deliver
    stop: threading.Event
    once: bool
    summary: Callable[[], str]
    _reported_at: float = 0.0

    def run(self, sources: Sequence[Source]) -> list[Progress]:
        """Until `stop` is set or no source is left. One that fails does not stop the others."""
        everything = [Progress(source) for source in sources]
        waiting = list(everything)
        for source in sources:
            source_health.expect(source.name)
        self._empty_outbox()
        while waiting:
            progress = min(waiting, key=lambda progress: progress.due)
            rest_until(progress.due, self.deliver, self.stop)
            if self.stop.is_set():
                break
            if not self._take_turn(progress):
                waiting.remove(progress)
        return everything

    def _take_turn(self, progress: Progress) -> bool:
        """Whether the source is to have another."""
        name = progress.source.name
        with closing(progress.source.read(self.journal.cursor(name))) as steps:
            while not self.stop.is_set():
                health.beat("collector")
                try:
                    step = next(steps)
                except StopIteration as end:
                    source_health.succeeded(name)
                    progress.failures, progress.due = 0, time.time() + end.value
                    return not self.once or end.value == 0
                except (ServiceError, InputError) as error:
                    return self._failed(progress, error)
                self._take_step(progress, step)
        return True

    def _take_step(self, progress: Progress, step: Step) -> None:
        if step.gap:
            _log.warning("%s: %s", progress.source.name, step.gap)
            source_health.missed(progress.source.name)
        if step.posts:
            source_health.succeeded(progress.source.name, len(step.posts))
        if self.journal.advance(progress.source.name, step.cursor, step.posts):
            progress.failures = 0
        self._empty_outbox()
        progress.counts.update(records=len(step.posts or ()), gaps=bool(step.gap))
        if step.posts and not self.once and time.time() - self._reported_at > _REPORT_SECONDS:
            self._reported_at = time.time()
            _log.info("%s", self.summary())

    def _failed(self, progress: Progress, error: Exception) -> bool:
        name = progress.source.name
        source_health.failed(name, error)
        if isinstance(error, ServiceUnavailableError):
            progress.failures += 1
            pause = max(error.seconds or 0, backoff(progress.failures, _LONGEST_BACKOFF))
            if not self.once or (progress.failures < _ATTEMPTS_ONCE and pause < _LONGEST_WAIT_ONCE):
                _log.warning("%s: %s; trying again in %.0f s", name, error, pause)
                progress.counts["retries"] += 1
                progress.due = time.time() + pause
                return True
        progress.problem = str(error)
        _log.error("%s: %s", name, error)
        return False

    def _empty_outbox(self) -> None:
        self.deliver(self.journal.undelivered())
        self.journal.delivered()
