"""Remembers which ids, authors and sites are deleted, and keeps them out of the other tables.

A notice is stored first and applied last. Whichever of two racing writers finishes later therefore
sees both a row and its deletion, and what a killed writer leaves undone, the next one finishes.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.arrays import Flags, Longs, gathered
from ysyry.core.digests import digest, with_digests
from ysyry.core.records import AUTHOR, DELETIONS, HELD, REJECTS, SITE, columns_of, conform
from ysyry.storage import revisions
from ysyry.storage.authors import Authors
from ysyry.storage.blocks import Blocks
from ysyry.storage.shelf import Shelf
from ysyry.storage.table import KeyedTable


class Forgetting:
    def __init__(self, shelf: Shelf, authors: Authors) -> None:
        self._shelf, self._authors = shelf, authors
        self._deletions = shelf.open("deletions")
        self.blocks = Blocks(shelf)
        # For each table, the files of deletions and of blocks that have been applied to it.
        self._applied: dict[KeyedTable, set[str]] = {}

    def record(self, notices: pa.Table, arriving: Iterable[pa.ChunkedArray]) -> None:
        """`arriving` are the ids that are about to be stored."""
        if not len(notices):
            return
        scopes = notices["scope"].fill_null("").to_numpy()
        is_stored = ~np.isin(scopes, [AUTHOR, SITE, HELD])
        if (is_held := scopes == HELD).any():
            is_known = np.zeros(len(notices), np.bool_)
            for table in filter(None, map(self._shelf.find, ("documents", "near_misses"))):
                table.catch_up()
                is_known |= table.digests.find(digest(notices["id"])).found
            for ids in arriving:
                is_known |= pc.is_in(notices["id"], ids.combine_chunks()).to_numpy()
            is_stored |= is_held & is_known
        rows = with_digests(notices.filter(is_stored), ["id"], ["edited_at"])
        self._deletions.merge(
            conform(columns_of(rows), DELETIONS), ["edited_at"], revisions.judge_deletion
        )
        for scope in (AUTHOR, SITE):
            if len(names := notices["id"].filter(scopes == scope)):
                self.blocks.add(scope, self._authors.hashed(names) if scope == AUTHOR else names)

    def catch_up(self) -> None:
        self._deletions.catch_up()
        self.blocks.catch_up()

    def is_gone(self, rows: pa.Table) -> Flags:
        """As of the last `catch_up`. Authors must be hashed."""
        return self._is_deleted(rows) | self.blocks.covers(rows)

    def apply(
        self, table: KeyedTable, refused: pa.Table, first: Callable[[Longs], None] | None = None
    ) -> None:
        """Remove what is gone. `refused` has come again, perhaps since its writer was killed.

        `first` is given the id digests before they are removed.
        """
        self.catch_up()
        by_file = self._deletions.digests.ids_by_file()
        applied, blocks = self._applied.get(table, set()), self.blocks.files
        unapplied = [ids for name, ids in by_file.items() if name not in applied]
        suspects = np.concatenate([refused["id_digest"].to_numpy(), *unapplied])

        def gone() -> Longs:
            found = self.blocks.reached(table, blocks - applied)
            if len(suspects):
                found = np.concatenate([found, self._deleted_among(table, suspects, refused)])
            if first:
                first(found)
            return found

        if len(suspects) or blocks - applied:
            table.delete(gone)
        self._applied[table] = by_file.keys() | blocks

    def _deleted_among(self, table: KeyedTable, suspects: Longs, refused: pa.Table) -> Longs:
        names = [name for name in ("id_digest", "edited_at") if name in table.schema.names]
        stored = table.fetch(suspects, [*names, "content_digest"])
        # A copy stored without its author is known by its content.
        is_copy = pc.is_in(stored["content_digest"], refused["content_digest"].combine_chunks())
        found: Longs = stored["id_digest"].to_numpy()[self._is_deleted(stored) | is_copy.to_numpy()]
        if table.schema == REJECTS:
            return np.concatenate([found, self._deleted_rejects(table)])
        return found

    def _deleted_rejects(self, table: KeyedTable) -> Longs:
        batches = map(pa.table, table.scan(["id_digest", "id", "reason"]))
        found = (rows["id_digest"].to_numpy()[self._is_deleted(rows)] for rows in batches)
        return gathered(found)

    def _is_deleted(self, rows: pa.Table) -> Flags:
        """A reject has an id of its own, and is reached by its post's, in every version."""
        ids = digest(rows["id"]) if "reason" in rows.schema.names else rows["id_digest"].to_numpy()
        if not self._deletions.digests.find(ids).found.any():
            return np.zeros(len(ids), np.bool_)
        deletions = self._deletions.fetch_now(ids, ["id_digest", "edited_at"])
        place = pc.index_in(pa.array(ids), deletions["id_digest"])
        bounds = deletions["edited_at"].take(place)
        is_spared = (
            pc.greater_equal(rows["edited_at"], bounds).fill_null(False)
            if "edited_at" in rows.schema.names
            else bounds.is_valid()
        )
        result: Flags = pc.and_not(place.is_valid(), is_spared).to_numpy()
        return result
