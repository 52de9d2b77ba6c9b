"""Ends an input early, as if it had ended by itself, so that what was read is stored."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator

import pyarrow as pa

_POLL_SECONDS = 0.1
# A pipe cannot be read again, so what its reader holds is waited for.
_GRACE_SECONDS = 1.5
# The one that waits, the one in the reader's hands, and what was in the pipe.
_BATCHES_UNDER_WAY = 3


def until_stopped(batches: Iterable[pa.Table], stop: threading.Event) -> Iterator[pa.Table]:
    """Reads in a thread, which may stay blocked on a pipe for ever."""
    ready: queue.Queue[pa.Table | BaseException | None] = queue.Queue(1)

    def read() -> None:
        try:
            for posts in batches:
                ready.put(posts)
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    threading.Thread(target=read, daemon=True).start()
    deadline, taken_since = float("inf"), 0
    while True:
        if stop.is_set():
            deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
        is_over = time.monotonic() > deadline
        try:
            item = ready.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            if is_over:
                return
            continue
        if item is None:
            return
        if isinstance(item, BaseException):
            raise item
        yield item
        taken_since += stop.is_set()
        if is_over and taken_since > _BATCHES_UNDER_WAY:
            return
