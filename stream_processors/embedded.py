"""The runner that needs no servers."""

import queue
import threading
from collections.abc import Iterable, Iterator

import pyarrow as pa

from ysyry.langid.filter import LanguageFilter
from ysyry.storage.corpus import Corpus
from ysyry.stream_processors.sink import Sink
from ysyry.stream_processors.steps import process
from ysyry.stream_processors.tally import Tally

_BATCHES_AHEAD = 4
_PATIENCE_SECONDS = 0.5


def run(batches: Iterable[pa.Table], corpus: Corpus, language_filter: LanguageFilter) -> Tally:
    """Everything counted in the result is durable."""
    sink = Sink(corpus)
    for posts in _read_ahead(batches):
        if posts is not None:
            sink.add(process(posts, language_filter))
        if sink.is_due:
            sink.flush()
    sink.flush()
    return sink.tally


def _read_ahead(batches: Iterable[pa.Table]) -> Iterator[pa.Table | None]:
    """Reads on another core. Yields None while a pipe is quiet, so that its posts get stored."""
    ready: queue.Queue[pa.Table | BaseException] = queue.Queue(_BATCHES_AHEAD)

    def read() -> None:
        try:
            for batch in batches:
                ready.put(batch)
            ready.put(StopIteration())
        except BaseException as error:
            ready.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            item = ready.get(timeout=_PATIENCE_SECONDS)
        except queue.Empty:
            yield None
            continue
        if isinstance(item, StopIteration):
            return
        if isinstance(item, BaseException):
            raise item
        yield item
