"""Keeps the search index in step with the corpus, by following its change feed."""

import logging
import threading
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from deltalake.exceptions import DeltaError

from ysyry.core.errors import NoCorpusError, ServiceError, ServiceUnavailableError
from ysyry.storage.corpus import Corpus
from ysyry.storage.index import COLUMNS, Generation, SearchIndex
from ysyry.storage.index_template import LAYOUT_VERSION
from ysyry.storage.table import KeyedTable

_POLL_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 10

_log = logging.getLogger(__name__)


def follow(location: str, index: SearchIndex, stop: threading.Event) -> None:
    """Until `stop` is set. Waits out an outage, or a corpus not yet begun; a refusal is raised."""
    wait, corpus = _POLL_SECONDS, None
    while not stop.is_set():
        try:
            corpus = corpus or Corpus(location)
            synchronise(corpus, index)
            wait = _POLL_SECONDS
        except (ServiceUnavailableError, NoCorpusError) as error:
            wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
            _log.warning("%s; trying again in %g s", error, wait)
        stop.wait(wait)


def synchronise(corpus: Corpus, index: SearchIndex) -> None:
    """Bring the index to the corpus's latest version."""
    documents = corpus.documents
    generation = index.current()
    with corpus.explaining_errors():
        documents.refresh()
        if generation and generation.corpus != documents.identity:
            raise ServiceError(
                f"the index {index.alias!r} was built from another corpus. Replace it with "
                "--rebuild, or name another in YSYRY_ELASTICSEARCH_INDEX"
            )
        if (
            generation is None
            or generation.layout != LAYOUT_VERSION
            or generation.version > documents.version
        ):
            rebuild(corpus, index)
            return
        try:
            _catch_up(documents, index, generation)
        except (DeltaError, FileNotFoundError, pa.ArrowInvalid) as error:
            _log.warning("the change feed no longer reaches back to the index (%s)", error)
            rebuild(corpus, index)


def rebuild(corpus: Corpus, index: SearchIndex) -> None:
    """Fill a new generation while the old one serves, then switch in one step."""
    documents = corpus.documents
    # Raises if the name belongs to someone else's index.
    index.current()
    with corpus.explaining_errors():
        documents.refresh()
        generation, count = index.create(documents.identity), 0
        for batch in documents.scan(COLUMNS):
            index.put(generation, batch, documents.version)
            count += len(batch)
        generation = index.advance(generation, documents.version)
        documents.refresh()
        _catch_up(documents, index, generation)
    index.publish(generation)
    _log.info("built %s from %s documents", generation.name, f"{count:,}")


def _catch_up(documents: KeyedTable, index: SearchIndex, generation: Generation) -> None:
    if generation.version == documents.version:
        return
    # The feed comes in no order, so a first pass finds the last change to each document.
    stored = removed = 0
    if seen := list(_changes(documents, generation, ["id_digest"])):
        last = (
            pa.Table.from_batches(seen)
            .group_by("id_digest")
            .aggregate([("_commit_version", "max")])
        )
        ids, versions = (column.to_numpy() for column in last.sort_by("id_digest").columns)
        for batch in _changes(documents, generation, [*COLUMNS, "id_digest"]):
            latest = versions[ids.searchsorted(batch["id_digest"].to_numpy())]
            batch = batch.filter(batch["_commit_version"].to_numpy() == latest)
            is_deletion = pc.equal(batch["_change_type"], "delete")
            gone, present = batch.filter(is_deletion), batch.filter(pc.invert(is_deletion))
            index.put(generation, present.select(COLUMNS), documents.version)
            index.remove(generation, gone["id"].to_pylist(), documents.version)
            stored, removed = stored + len(present), removed + len(gone)
    index.advance(generation, documents.version)
    if seen:
        _log.info("version %d: indexed %d, removed %d", documents.version, stored, removed)


def _changes(
    documents: KeyedTable, generation: Generation, columns: list[str]
) -> Iterator[pa.RecordBatch]:
    for batch in documents.changes(generation.version, columns):
        if len(batch := batch.filter(pc.not_equal(batch["_change_type"], "update_preimage"))):
            yield batch
