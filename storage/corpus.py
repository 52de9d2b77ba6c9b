"""The corpus: documents, deletions and rejects, as Delta tables in a folder or an object store."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake.exceptions import DeltaError, TableNotFoundError

from ysyry.core.arrays import Flags, Longs
from ysyry.core.digests import digest
from ysyry.core.errors import CorpusError, NoCorpusError
from ysyry.core.records import DELETIONS, DOCUMENTS, REJECTS, columns_of, conform
from ysyry.storage import revisions
from ysyry.storage.table import FORMAT_VERSION, Fate, KeyedTable, Row

_CONFLICT = (
    " already has another text. If this is an edit, give it an edited_at; if the ids only number "
    "the rows of each file, pass --id-column none"
)


class Written(NamedTuple):
    """What became of the documents given to `Corpus.write`."""

    kept: int
    duplicates: int
    deleted: int
    conflicts: pa.Table


class Corpus:
    def __init__(self, location: str | Path, create: bool = False) -> None:
        self.location = str(location).rstrip("/") or "/"
        root = self.location
        if "://" not in root:
            root = Path(root).expanduser().resolve().as_uri()
        with self.explaining_errors():
            # Documents last: once that table exists, the corpus is whole.
            self.deletions = KeyedTable(f"{root}/deletions", DELETIONS, create)
            self.rejects = KeyedTable(f"{root}/rejects", REJECTS, create)
            self.documents = KeyedTable(f"{root}/documents", DOCUMENTS, create)
        self._applied_deletions: set[str] = set()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except TableNotFoundError as error:
            raise NoCorpusError(
                f"there is no corpus at {self.location}; `ysyry ingest` makes one, "
                "and --corpus names another"
            ) from error
        except (DeltaError, OSError, pa.ArrowInvalid) as error:
            raise CorpusError(f"the corpus at {self.location} failed: {error}") from error

    def write(self, documents: pa.Table, deletions: pa.Table, rejects: pa.Table) -> Written:
        """Durable on return, and harmless to repeat. `documents` also carry origin and position.

        Deletions are stored first and applied last. Whichever of two racing writers finishes later
        therefore sees both the document and its deletion.
        """
        with self.explaining_errors():
            before = [table.version for table in self._tables]
            deletions = _with_digests(deletions, ["id"], ["edited_at"])
            self.deletions.merge(deletions, ["edited_at"], revisions.judge_deletion)
            documents = _with_digests(documents, ["id"], ["text", "edited_at"])
            self.deletions.catch_up()
            is_deleted = self._is_deleted(documents)
            merged = self.documents.merge(
                documents.filter(~is_deleted), revisions.COMPARED, revisions.judge_document
            )
            # A writer killed at this point leaves a deleted document behind; its replay lands here.
            self._apply_deletions(documents["id_digest"].to_numpy()[is_deleted])
            conflicts = _conflict_rejects(merged.conflicts)
            rejects = pa.concat_tables([rejects, conflicts])
            self.rejects.merge(
                _with_digests(rejects, ["origin", "position", "reason", "raw"], []),
                [],
                lambda *_: Fate.DUPLICATE,
            )
            for table, version in zip(self._tables, before, strict=True):
                if table.version != version:
                    table.maintain()
        return Written(merged.written, merged.duplicates, int(is_deleted.sum()), conflicts)

    def forget(self, ids: list[str]) -> int:
        """Delete these ids for good, stored yet or not. Returns how many were stored."""
        column = pa.array(ids, pa.string())
        with self.explaining_errors():
            self.documents.catch_up()
        stored = self.documents.digests.find(np.unique(digest(column))).found.sum()
        self.write(
            DOCUMENTS.empty_table(), conform({"id": column}, DELETIONS), REJECTS.empty_table()
        )
        return int(stored)

    def stats(self) -> dict[str, Any]:
        with self.explaining_errors():
            labels, sources, categories = _count(self.documents, "label", "source", "category")
            [reasons] = _count(self.rejects, "reason")
            deletions = sum(len(batch) for batch in self.deletions.scan(["id_digest"]))
        return {
            "documents": sum(labels.values()),
            "labels": labels,
            "sources": sources,
            "categories": categories,
            "rejects": sum(reasons.values()),
            "reject_reasons": reasons,
            "deletions": deletions,
            "format_version": FORMAT_VERSION,
        }

    def rejected(self) -> Iterator[Row]:
        with self.explaining_errors():
            for batch in self.rejects.scan(["origin", "position", "reason", "detail", "raw"]):
                yield from batch.to_pylist()

    @property
    def _tables(self) -> tuple[KeyedTable, ...]:
        return self.deletions, self.rejects, self.documents

    def _is_deleted(self, documents: pa.Table) -> Flags:
        ids = documents["id_digest"].to_numpy()
        if not self.deletions.digests.find(ids).found.any():
            return np.zeros(len(ids), np.bool_)
        deletions = self.deletions.fetch(ids, ["id_digest", "edited_at"])
        place = pc.index_in(documents["id_digest"], deletions["id_digest"])
        is_later_edit = pc.greater_equal(documents["edited_at"], deletions["edited_at"].take(place))
        result: Flags = pc.and_not(place.is_valid(), is_later_edit.fill_null(False)).to_numpy()
        return result

    def _apply_deletions(self, suspects: Longs) -> None:
        self.deletions.catch_up()
        by_file = self.deletions.digests.ids_by_file()
        unapplied = [ids for name, ids in by_file.items() if name not in self._applied_deletions]
        if len(candidates := np.concatenate([suspects, *unapplied])):

            def deleted_ids() -> Longs:
                stored = self.documents.fetch(candidates, ["id_digest", "edited_at"])
                ids: Longs = stored["id_digest"].to_numpy()[self._is_deleted(stored)]
                return ids

            self.documents.delete(deleted_ids)
        self._applied_deletions = set(by_file)


def _with_digests(rows: pa.Table, identity: list[str], content: list[str]) -> pa.Table:
    columns = columns_of(rows)
    columns["id_digest"] = digest(*(rows[name] for name in identity))
    columns["content_digest"] = digest(*(rows[name] for name in identity + content))
    return pa.table(columns)


def _conflict_rejects(rows: pa.Table) -> pa.Table:
    explained = {
        "raw": rows["text"],
        "reason": pa.repeat("id_conflict", len(rows)),
        "detail": pc.binary_join_element_wise("the id ", rows["id"], _CONFLICT, ""),
    }
    return conform(columns_of(rows) | explained, REJECTS)


def _count(table: KeyedTable, *columns: str) -> list[dict[str, int]]:
    counters: list[Counter[str]] = [Counter() for _ in columns]
    for batch in table.scan(list(columns)):
        for counter, column in zip(counters, batch.columns, strict=True):
            counter.update(
                {
                    row["values"]: row["counts"]
                    for row in column.drop_null().value_counts().to_pylist()
                }
            )
    return [dict(sorted(counter.items())) for counter in counters]
