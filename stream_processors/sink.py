"""Collects the steps' outcomes and writes them to the corpus in few commits."""

import time

import pyarrow as pa

from ysyry.storage.corpus import Corpus
from ysyry.stream_processors.steps import Outcome
from ysyry.stream_processors.tally import Tally

_FLUSH_BYTES = 32 * 2**20
_FLUSH_SECONDS = 2.0


class Sink:
    """Nothing added is durable, or counted in `tally`, until `flush` returns."""

    def __init__(self, corpus: Corpus) -> None:
        self.tally = Tally()
        self._corpus = corpus
        self._pending: list[Outcome] = []
        self._bytes = 0
        self._since = 0.0

    @property
    def is_due(self) -> bool:
        is_old = time.monotonic() - self._since > _FLUSH_SECONDS
        return bool(self._pending) and (is_old or self._bytes > _FLUSH_BYTES)

    def add(self, outcome: Outcome) -> None:
        if not self._pending:
            self._since = time.monotonic()
        self._pending.append(outcome)
        self._bytes += outcome.documents.nbytes + outcome.deletions.nbytes + outcome.rejects.nbytes

    def flush(self) -> None:
        """On failure everything stays pending, and flushing again is safe."""
        if not self._pending:
            return
        documents, deletions, rejects, tallies = zip(*self._pending, strict=True)
        rejected = pa.concat_tables(rejects)
        written = self._corpus.write(
            pa.concat_tables(documents), pa.concat_tables(deletions), rejected
        )
        for tally in tallies:
            self.tally.read += tally.read
            self.tally.dropped += tally.dropped
        self.tally.kept += written.kept
        self.tally.duplicate += written.duplicates
        self.tally.drop("deleted", written.deleted)
        self.tally.reject(pa.concat_tables([rejected, written.conflicts]))
        self._pending, self._bytes = [], 0
