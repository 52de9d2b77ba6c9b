"""Forgotten authors and sites, and the rows that they reach.

A network's stream reports deleted accounts all day, nearly none of them in the corpus. So blocks
are looked up by their digests, and a new one costs no reading of a file that it does not reach.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.arrays import Flags, Longs, flags, gathered
from ysyry.core.digests import digest, with_digests
from ysyry.core.records import AUTHOR, SITE
from ysyry.core.urls import domains_of
from ysyry.storage.digest_index import DigestIndex, located
from ysyry.storage.shelf import Shelf
from ysyry.storage.table import Fate, KeyedTable, until_settled

_AUTHORITY = r"^(?P<start>[A-Za-z]+://[^/?#]*)"
_COLUMNS = {AUTHOR: ("author",), SITE: ("site", "url")}


class _Owners(NamedTuple):
    """A value for each row; the distinct values; and the block that would reach each of those."""

    column: pa.ChunkedArray
    values: pa.Array
    blocks: Longs


class Blocks:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._digests = DigestIndex()
        # The scopes in each file of blocks.
        self._scopes: dict[str, set[str]] = {}
        # For each table, file and scope, the sorted blocks that would reach some row.
        self._reach: dict[KeyedTable, dict[str, dict[str, Longs]]] = {}

    @property
    def files(self) -> set[str]:
        """Of the blocks, as of the last `catch_up`."""
        return set(self._scopes)

    def add(self, scope: str, names: pa.ChunkedArray) -> None:
        rows = pa.table({"scope": pa.repeat(scope, len(names)), "name": names})
        self._shelf.open("blocks").merge(
            with_digests(rows, ["scope", "name"], []), [], lambda *_: Fate.DUPLICATE
        )

    @until_settled
    def catch_up(self) -> None:
        if table := self._shelf.find("blocks"):
            table.catch_up()
            self._digests = table.digests
            self._scopes = {
                file: self._scopes.get(file)
                or set(table.read_file(file, ["scope"])["scope"].unique().to_pylist())
                for file in table.digests.ids_by_file()
            }

    def covers(self, rows: pa.Table) -> Flags:
        """As of the last `catch_up`. Authors must be hashed."""
        is_covered = np.zeros(len(rows), np.bool_)
        for scope in set().union(*self._scopes.values()):
            for column, values, blocks in _owners(rows, scope):
                blocked = values.filter(self._digests.find(blocks).found)
                is_covered |= flags(pc.is_in(column, blocked))
        return is_covered

    def reached(self, table: KeyedTable, files: Collection[str]) -> Longs:
        """The id digests of rows to remove, now that these files of blocks have come."""
        by_file, known = self._digests.ids_by_file(), self._reach.get(table, {})
        reach = self._reach[table] = {f: known.get(f, {}) for f in table.digests.ids_by_file()}
        scopes: set[str] = set().union(*(self._scopes[file] for file in files))
        found = []
        for name, by_scope in reach.items():
            for scope in scopes - by_scope.keys():
                owners = _owners(_read(table, name, [scope]), scope)
                by_scope[scope] = np.sort(gathered(owner.blocks for owner in owners))
            if any(len(located(by_scope[s], by_file[f])[0]) for s in scopes for f in files):
                rows = _read(table, name, scopes)
                found.append(rows["id_digest"].to_numpy()[self.covers(rows)])
        return gathered(found)


def _read(table: KeyedTable, file: str, scopes: Collection[str]) -> pa.Table:
    wanted = {"id_digest"}.union(*(_COLUMNS[scope] for scope in scopes))
    return table.read_file(file, [name for name in table.schema.names if name in wanted])


def _owners(rows: pa.Table, scope: str) -> Iterator[_Owners]:
    for name in set(_COLUMNS[scope]).intersection(rows.schema.names):
        column = pc.utf8_lower(rows[name]) if name == "site" else rows[name]
        if name == "url":
            column = pc.struct_field(pc.extract_regex(column, _AUTHORITY), "start")
        values = names = column.unique().drop_null()
        if name == "url":
            pairs = [(start, site) for start in values.to_pylist() for site in domains_of(start)]
            values, names = (pa.array([pair[i] for pair in pairs], pa.string()) for i in (0, 1))
        yield _Owners(column, values, digest(pa.repeat(scope, len(names)), names))
