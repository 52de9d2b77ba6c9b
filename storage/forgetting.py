"""Remembers which ids, authors and sites are deleted, and keeps them out of the other tables.

A notice is stored first and applied last. Whichever of two racing writers finishes later therefore
sees both a row and its deletion, and what a killed writer leaves undone, the next one finishes.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.arrays import Flags, Longs
from ysyry.core.digests import digest, with_digests
from ysyry.core.records import (
    AUTHOR,
    BLOCKS,
    DELETIONS,
    HELD,
    REJECTS,
    SITE,
    columns_of,
    conform,
)
from ysyry.core.urls import domains_of
from ysyry.storage import revisions
from ysyry.storage.authors import Authors
from ysyry.storage.shelf import Shelf
from ysyry.storage.table import Fate, KeyedTable

_AUTHORITY = r"^(?P<start>[A-Za-z]+://[^/?#]*)"


class Forgetting:
    def __init__(self, shelf: Shelf, authors: Authors) -> None:
        self._shelf, self._authors = shelf, authors
        self._deletions = shelf.open("deletions")
        self._blocks, self._blocks_version = BLOCKS.empty_table(), -1
        # For each table, the files of deletions and the version of the blocks applied to it.
        self._applied: dict[KeyedTable, tuple[set[str], int]] = {}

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
                names = self._authors.hashed(names) if scope == AUTHOR else names
                rows = pa.table({"scope": pa.repeat(scope, len(names)), "name": names})
                self._shelf.open("blocks").merge(
                    with_digests(rows, ["scope", "name"], []), [], lambda *_: Fate.DUPLICATE
                )

    def catch_up(self) -> None:
        self._deletions.catch_up()
        if blocks := self._shelf.find("blocks"):
            blocks.refresh()
            if blocks.version != self._blocks_version:
                self._blocks = blocks.scan(BLOCKS.names).read_all()
                self._blocks_version = blocks.version

    def is_gone(self, rows: pa.Table) -> Flags:
        """As of the last `catch_up`. Authors must be hashed."""
        return self._is_deleted(rows) | self.is_blocked(rows)

    def apply(
        self, table: KeyedTable, refused: pa.Table, first: Callable[[Longs], None] | None = None
    ) -> None:
        """Remove what is gone. `refused` has come again, perhaps since its writer was killed.

        `first` is given the id digests before they are removed.
        """
        self.catch_up()
        by_file = self._deletions.digests.ids_by_file()
        applied, blocks_version = self._applied.get(table, (set(), -1))
        unapplied = [ids for name, ids in by_file.items() if name not in applied]
        suspects = np.concatenate([refused["id_digest"].to_numpy(), *unapplied])
        is_swept = blocks_version == self._blocks_version
        names = [name for name in ("id_digest", "edited_at") if name in table.schema.names]

        def gone() -> Longs:
            if table.schema == REJECTS:
                return self._sweep(table)
            stored = table.fetch(suspects, [*names, "content_digest"])
            # A copy stored without its author is known by its content.
            is_copy = pc.is_in(stored["content_digest"], refused["content_digest"].combine_chunks())
            found = stored["id_digest"].to_numpy()[self._is_deleted(stored) | is_copy.to_numpy()]
            found = found if is_swept else np.concatenate([found, self._sweep(table)])
            if first:
                first(found)
            return found

        if len(suspects) or not is_swept:
            table.delete(gone)
        self._applied[table] = (set(by_file), self._blocks_version)

    def _sweep(self, table: KeyedTable) -> Longs:
        is_rejects = table.schema == REJECTS
        wanted = {"id_digest", "id", "reason"} if is_rejects else {"id_digest", "site"}
        scopes = self._blocks["scope"].unique().to_pylist()
        wanted |= {"url" if scope == SITE else "author" for scope in scopes}
        found = [np.empty(0, np.int64)]
        for batch in table.scan([name for name in table.schema.names if name in wanted]):
            rows = pa.table(batch)
            is_gone = self.is_gone(rows) if is_rejects else self.is_blocked(rows)
            found.append(rows["id_digest"].to_numpy()[is_gone])
        return np.concatenate(found)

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

    def is_blocked(self, rows: pa.Table) -> Flags:
        is_blocked = np.zeros(len(rows), np.bool_)
        authors, sites = (
            self._blocks["name"].filter(pc.equal(self._blocks["scope"], scope)).combine_chunks()
            for scope in (AUTHOR, SITE)
        )
        if len(authors) and "author" in rows.schema.names:
            is_blocked |= pc.is_in(rows["author"], authors).to_numpy()
        if len(sites):
            if "site" in rows.schema.names:
                is_blocked |= pc.is_in(pc.utf8_lower(rows["site"]), sites).to_numpy()
            starts = pc.struct_field(pc.extract_regex(rows["url"], _AUTHORITY), "start")
            named = set(sites.to_pylist())
            blocked = [s for s in starts.unique().to_pylist() if s and named & domains_of(s)]
            is_blocked |= pc.is_in(starts, pa.array(blocked, pa.string())).to_numpy()
        return is_blocked
