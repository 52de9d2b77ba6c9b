"""Collects the steps' outcomes, writes them to the corpus in few commits, and pairs articles."""

import time
from typing import TYPE_CHECKING

import pyarrow as pa

from ysyry.langid.filter import LanguageFilter
from ysyry.storage import activity
from ysyry.storage.corpus import Batch, Corpus
from ysyry.stream_processors.steps import Outcome
from ysyry.stream_processors.tally import Tally

if TYPE_CHECKING:
    from ysyry.stream_processors.pairing import Pairer

# A daemon's memory counts for more than its speed in a backlog.
_FLUSH_BYTES, _LIVE_FLUSH_BYTES = 32 * 2**20, 16 * 2**20
_FLUSH_SECONDS = 2.0
_ACTIVITY_SECONDS = 60


class Sink:
    """Nothing added is sure to be durable, or counted in `tally`, until `flush` returns."""

    def __init__(
        self, corpus: Corpus, language_filter: LanguageFilter, is_live: bool = True
    ) -> None:
        self.tally = Tally()
        self._is_live = is_live
        self._corpus = corpus
        self._filter = language_filter
        self._pending: list[Outcome] = []
        self._bytes = 0
        self._since = 0.0
        self._pairer: Pairer | None = None
        # At first, for whatever a killed writer left.
        self._owes_pairing = True
        self._unlogged, self._logged_at = Tally(), -float("inf")

    def add(self, outcome: Outcome) -> None:
        if not self._pending:
            self._since = time.monotonic()
        self._pending.append(outcome)
        self._bytes += sum(table.nbytes for table in outcome.batch if len(table))

    def flush_if_due(self) -> None:
        if self._bytes > (_LIVE_FLUSH_BYTES if self._is_live else _FLUSH_BYTES):
            # More is coming fast, and it may hold these articles' partners.
            self._store()
        elif self._since and time.monotonic() - self._since > _FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        """On failure whatever is unfinished stays pending, and flushing again is safe."""
        self._store()
        with self._corpus.explaining_errors():
            if self._owes_pairing and self._corpus.news():
                # Only a corpus with articles pays for loading the aligner.
                from ysyry.stream_processors.pairing import Pairer

                self._pairer = self._pairer or Pairer(self._corpus, self._filter)
                self._pairer.update()
        self._owes_pairing, self._since = False, 0.0
        if time.monotonic() - self._logged_at > _ACTIVITY_SECONDS:
            self.log_activity()
        self._corpus.vacuum_if_due()

    def log_activity(self) -> None:
        """Call before exiting. A kill loses at most a minute's counts."""
        # Files that are read again must change nothing, not even the counts.
        is_repeat = not (self._is_live or self.tally.kept) and self.tally.duplicate
        if (tally := self._unlogged).read and not is_repeat:
            counts = {
                "kept": {None: tally.kept},
                "duplicate": {None: tally.duplicate},
                "dropped": tally.dropped,
                "rejected": tally.rejected,
            }
            activity.log(self._corpus, tally.sources, counts)
            self._unlogged, self._logged_at = Tally(), time.monotonic()

    def _store(self) -> None:
        if not self._pending:
            return
        batches, tallies = zip(*self._pending, strict=True)
        batch = Batch(*map(pa.concat_tables, zip(*batches, strict=True)))
        removed = self._corpus.removed
        try:
            written = self._corpus.write(batch)
        finally:
            self._owes_pairing |= len(batch.articles) > 0 or self._corpus.removed != removed
        total = Tally(kept=written.kept, duplicate=written.duplicates, articles=len(batch.articles))
        for tally in tallies:
            total.add(tally)
        total.drop("deleted", written.deleted)
        total.reject(pa.concat_tables([batch.rejects, written.conflicts]))
        self.tally.add(total)
        self._unlogged.add(total)
        self._pending, self._bytes = [], 0
