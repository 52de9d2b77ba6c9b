"""The runner that needs no servers: one thread reads, a few run the steps, and one writes."""

import queue
import threading
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa

from ysyry.core.machine import cores
from ysyry.langid.filter import LanguageFilter
from ysyry.storage.corpus import Corpus
from ysyry.stream_processors.sink import Sink
from ysyry.stream_processors.steps import Outcome, process
from ysyry.stream_processors.tally import Tally

# One reader cannot keep more than this busy.
_THREADS = min(cores(), 3)
_PATIENCE_SECONDS = 0.5


def run(batches: Iterable[pa.Table], corpus: Corpus, language_filter: LanguageFilter) -> Tally:
    """Everything counted in the result is durable. Outcomes are written in the input's order."""
    feed(batches, sink := Sink(corpus, language_filter, is_live=False), language_filter)
    sink.log_activity()
    return sink.tally


def feed(batches: Iterable[pa.Table], sink: Sink, language_filter: LanguageFilter) -> None:
    """As `run`, for a producer that comes back with more."""
    started: queue.Queue[Future[Outcome] | BaseException | None] = queue.Queue(_THREADS + 1)

    def read(pool: ThreadPoolExecutor) -> None:
        try:
            for posts in batches:
                started.put(pool.submit(process, posts, language_filter))
            started.put(None)
        except BaseException as error:
            started.put(error)

    def collect() -> None:
        while True:
            sink.flush_if_due()
            try:
                # The timeout lets the posts of a pipe that has fallen quiet be stored.
                item = started.get(timeout=_PATIENCE_SECONDS)
            except queue.Empty:
                continue
            if item is None:
                return
            if isinstance(item, BaseException):
                raise item
            sink.add(item.result())

    with ThreadPoolExecutor(_THREADS) as pool:
        threading.Thread(target=read, args=[pool], daemon=True).start()
        try:
            collect()
        except KeyboardInterrupt:
            # A pipe cannot be read again. The command line turns SIGTERM into this too.
            sink.flush()
            raise
    sink.flush()
