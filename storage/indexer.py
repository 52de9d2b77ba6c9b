"""Keeps the search index in step with the corpus, by following its change feed."""

import logging
import threading
import time
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from deltalake.exceptions import DeltaError

from ysyry.core import health, metrics
from ysyry.core.errors import (
    CorpusError,
    NoCorpusError,
    ServiceError,
    ServiceUnavailableError,
    YsyryError,
)
from ysyry.storage.corpus import Corpus
from ysyry.storage.index import Generation, SearchIndex
from ysyry.storage.index_template import LAYOUT_VERSION
from ysyry.storage.kinds import COLUMNS, Kind
from ysyry.storage.table import KeyedTable

_POLL_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 10

_log = logging.getLogger(__name__)


class _StoppedError(YsyryError):
    """Leaves a long build or catch-up midway, which is as safe as a kill."""


def follow(location: str, index: SearchIndex, stop: threading.Event) -> None:
    """Until `stop` is set. Waits out an outage, or a corpus not yet begun; a refusal is raised."""
    wait, corpus, equal_at = _POLL_SECONDS, None, time.monotonic()
    metrics.INDEX_LAG.labels(index.alias).set_function(lambda: time.monotonic() - equal_at)
    while not stop.is_set():
        try:
            corpus, begun = corpus or Corpus(location), time.monotonic()
            synchronise(corpus, index, stop)
            equal_at = begun
            health.report("index")
            if corpus.vacuum_if_due():
                index.expunge()
            wait = _POLL_SECONDS
        except _StoppedError:
            return
        except (ServiceUnavailableError, CorpusError) as error:
            # One that could be opened is away, or a version was erased while it was being read.
            if corpus is None and not isinstance(error, NoCorpusError):
                raise
            wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
            _log.warning("%s; trying again in %g s", error, wait)
            health.report("index", error)
        health.beat("indexer", rest=wait)
        stop.wait(wait)


def synchronise(corpus: Corpus, index: SearchIndex, stop: threading.Event | None = None) -> None:
    """Bring the index to the corpus's latest version."""
    documents = corpus.documents
    generation = index.current()
    with corpus.explaining_errors():
        latest = _latest_versions(corpus)
        if generation and generation.corpus != documents.identity:
            raise ServiceError(
                f"the index {index.alias!r} was built from another corpus. Replace it with "
                "--rebuild, or name another in YSYRY_ELASTICSEARCH_INDEX"
            )
        if (
            generation is None
            or generation.layout != LAYOUT_VERSION
            or any(version > latest.get(kind, -1) for kind, version in generation.versions.items())
        ):
            rebuild(corpus, index, stop)
            return
        try:
            _catch_up(corpus, index, generation, stop)
        except (DeltaError, FileNotFoundError, pa.ArrowInvalid) as error:
            _log.warning("the change feed no longer reaches back to the index (%s)", error)
            rebuild(corpus, index, stop)


def rebuild(corpus: Corpus, index: SearchIndex, stop: threading.Event | None = None) -> None:
    """Fill a new generation while the old one serves, then switch in one step."""
    # Raises if the name belongs to someone else's index.
    index.current()
    with corpus.explaining_errors():
        versions = _latest_versions(corpus)
        generation = index.create(corpus.documents.identity)
        for kind, version in versions.items():
            for batch in corpus.searched_tables()[kind].scan(COLUMNS[kind]):
                index.put(generation, kind, batch, version)
                _note_progress(kind, len(batch), 0, stop)
        _catch_up(corpus, index, index.advance(generation, versions), stop)
    index.publish(generation)
    _log.info("built %s", generation.name)


def _latest_versions(corpus: Corpus) -> dict[Kind, int]:
    tables = corpus.searched_tables()
    for table in tables.values():
        table.refresh()
    return {kind: table.version for kind, table in tables.items()}


def _catch_up(
    corpus: Corpus, index: SearchIndex, generation: Generation, stop: threading.Event | None
) -> None:
    if (versions := _latest_versions(corpus)) != generation.versions:
        for kind, version in versions.items():
            if generation.versions.get(kind) != version:
                _apply_changes(kind, corpus.searched_tables()[kind], index, generation, stop)
        index.advance(generation, versions)


def _apply_changes(
    kind: Kind,
    table: KeyedTable,
    index: SearchIndex,
    generation: Generation,
    stop: threading.Event | None,
) -> None:
    after = generation.versions.get(kind, -1)
    # The feed comes in no order, so a first pass finds the last change to each row.
    if not (seen := list(_changes(table, after, ["id_digest"]))):
        return
    last = pa.Table.from_batches(seen).group_by("id_digest").aggregate([("moment", "max")])
    ids, moments = (column.to_numpy() for column in last.sort_by("id_digest").columns)
    stored = removed = 0
    for batch in _changes(table, after, [*COLUMNS[kind], "id_digest"]):
        latest = moments[ids.searchsorted(batch["id_digest"].to_numpy())]
        batch = batch.filter(batch["moment"].to_numpy() == latest)
        is_deletion = pc.equal(batch["_change_type"], "delete")
        gone, present = batch.filter(is_deletion), batch.filter(pc.invert(is_deletion))
        index.put(generation, kind, present.select(COLUMNS[kind]), table.version)
        index.remove(generation, gone["id"].to_pylist(), table.version)
        stored, removed = stored + len(present), removed + len(gone)
        _note_progress(kind, len(present), len(gone), stop)
    _log.info("%ss, version %d: indexed %d, removed %d", kind, table.version, stored, removed)


def _note_progress(kind: Kind, indexed: int, removed: int, stop: threading.Event | None) -> None:
    health.beat("indexer")
    metrics.INDEX_CHANGES.labels(kind, "indexed").inc(indexed)
    metrics.INDEX_CHANGES.labels(kind, "removed").inc(removed)
    if stop and stop.is_set():
        raise _StoppedError("stopped before the index had caught up")


def _changes(table: KeyedTable, after: int, columns: list[str]) -> Iterator[pa.RecordBatch]:
    for batch in table.changes(after, columns):
        if len(batch := batch.filter(pc.not_equal(batch["_change_type"], "update_preimage"))):
            # An edit can be a deletion and an insertion in one commit.
            is_there = pc.not_equal(batch["_change_type"], "delete").cast(pa.int64())
            moment = pc.add(pc.multiply(batch["_commit_version"], 2), is_there)
            yield batch.append_column("moment", moment)
