"""What every collector does between its source and its destination: lock, wait and retry."""

import logging
import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from ysyry.core import health
from ysyry.core.errors import CorpusError, ServiceError, YsyryError

# Returns once its posts are durable.
Deliver = Callable[[list[pa.Table]], object]

_UPKEEP_SECONDS = 600

_log = logging.getLogger(__name__)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Two collectors on one state would each ask their source for everything."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path.with_suffix(".lock"), timeout=0):
            yield
    except Timeout as error:
        raise YsyryError(f"another collector is using {path}; stop it, or pass --state") from error
    except sqlite3.Error as error:
        raise YsyryError(f"the collector's state in {path} failed: {error}") from error


def backoff(failures: int, longest: float) -> float:
    """Uneven, so that collectors that failed together do not return together."""
    return min(0.25 * 2.0 ** min(failures, 30), longest) * random.uniform(0.75, 1)


def patiently(deliver: Deliver, stop: threading.Event, posts: list[pa.Table]) -> None:
    """Nothing more is read meanwhile, which bounds memory. Raises only once `stop` is set."""
    failures = 0
    while True:
        try:
            deliver(posts)
            health.report("destination")
            return
        except (ServiceError, CorpusError) as error:
            pause = backoff(failures := failures + 1, 60)
            _log.warning("%s. The records wait on disk; trying again in %.0f s", error, pause)
            health.report("destination", error)
            health.beat("collector", rest=pause)
            if stop.wait(pause):
                raise


def rest_until(moment: float, deliver: Deliver, stop: threading.Event) -> None:
    """An empty delivery now and then lets the corpus do its upkeep."""
    while (left := moment - time.time()) > 0:
        health.beat("collector", rest=min(left, _UPKEEP_SECONDS))
        if stop.wait(min(left, _UPKEEP_SECONDS)):
            return
        if left > _UPKEEP_SECONDS:
            deliver([])
