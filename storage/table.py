"""One Delta table in which each id is stored once, however many processes write to it.

A writer decides against the version that it has read, and commits only if that version is still the
latest. Otherwise it reads again and decides again.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import tenacity
from deltalake import write_deltalake
from deltalake.exceptions import CommitFailedError
from deltalake.fs import DeltaStorageHandler
from pyarrow.fs import PyFileSystem

from ysyry.core.arrays import Flags, Longs, counted
from ysyry.core.records import columns_of, conform
from ysyry.storage import formats, upkeep
from ysyry.storage.digest_index import DigestIndex
from ysyry.storage.formats import ONLY_ON_LATEST, WRITER
from ysyry.storage.rewriting import Rewriter

# A list of ids rewrites only their files, but is slow when long.
_MOST_LISTED_IDS = 10_000
_NO_IDS = np.empty(0, np.int64)


def _is_hopeless(attempts: tenacity.RetryCallState) -> bool:
    """A file that is missing from several versions running is lost, and not erased."""
    is_race = attempts.outcome and isinstance(attempts.outcome.exception(), CommitFailedError)
    return (attempts.seconds_since_start or 0) > 120 if is_race else attempts.attempt_number > 8


until_settled = tenacity.retry(
    retry=tenacity.retry_if_exception(upkeep.is_overtaken),
    wait=tenacity.wait_random_exponential(0.02, max=2),
    stop=_is_hopeless,
    reraise=True,
)

Row = dict[str, Any]


class Fate(Enum):
    """What becomes of a row whose id is already held by another."""

    REPLACES = auto()
    DUPLICATE = auto()
    CONFLICT = auto()


class Merged(NamedTuple):
    written: int
    duplicates: int
    conflicts: pa.Table


class Change(NamedTuple):
    """The id digests of rows to remove, and other rows to add or overwrite."""

    removed: Longs
    rows: pa.Table


class Revised(NamedTuple):
    """How many rows were seen, and the two states of those that changed."""

    seen: int
    before: pa.Table
    after: pa.Table


class KeyedTable:
    """Its schema has `id_digest` and `content_digest`. Not for use by two threads at once."""

    def __init__(self, uri: str, schema: pa.Schema, create: bool) -> None:
        self.schema = schema
        self._delta = formats.open_table(uri, schema, create)
        self._files = PyFileSystem(DeltaStorageHandler(self._delta.table_uri))
        self.digests = DigestIndex()
        self._indexed_version = -1
        # How many rows this process has deleted.
        self.removed = 0

    @property
    def identity(self) -> str:
        return str(self._delta.metadata().id)

    @property
    def version(self) -> int:
        """The version being read, which moves only on `refresh` and on writes."""
        return self._delta.version()

    @property
    def format_version(self) -> int:
        return formats.format_of(self._delta)

    def refresh(self) -> None:
        self._delta.update_incremental()

    def file_sizes(self) -> dict[str, int]:
        return upkeep.file_sizes(self._delta)

    def open_file(self, name: str) -> Any:
        if folder := upkeep.local_folder(self._delta):
            return pa.OSFile(str(folder / name))
        return self._files.open_input_file(name)

    def read_file(self, name: str, columns: list[str]) -> pa.Table:
        # Arrow's threads must not hold this Python file when the interpreter exits.
        with self.open_file(name) as file:
            rows = pq.ParquetFile(file, pre_buffer=False).read(columns, use_threads=False)
        return conform(columns_of(rows), self._schema_of(columns))

    def scan(self, columns: list[str]) -> pa.RecordBatchReader:
        schema = self._schema_of(columns)
        stream = pa.RecordBatchReader.from_stream(self._delta.scan(self._stored(columns)))
        return pa.RecordBatchReader.from_batches(schema, _conformed(stream, schema))

    def count(self, *columns: str) -> list[dict[str, int]]:
        """How often each value stands in each column."""
        counters: list[Counter[str]] = [Counter() for _ in columns]
        for batch in self.scan(list(columns)):
            for counter, column in zip(counters, batch.columns, strict=True):
                counter.update(counted(column))
        return [dict(sorted(counter.items())) for counter in counters]

    def changes(self, after: int, columns: list[str]) -> Iterator[pa.RecordBatch]:
        """The change feed up to the version being read, in no order."""
        extra = [("_change_type", pa.string()), ("_commit_version", pa.int64())]
        schema = pa.schema([*self._schema_of(columns), *extra])
        names = [*self._stored(columns), *dict(extra)]
        feed = self._delta.load_cdf(after + 1, self.version, columns=names)
        return _conformed(pa.RecordBatchReader.from_stream(feed), schema)

    def catch_up(self) -> None:
        """Move to the latest version, and bring `digests` to it."""
        self.refresh()
        if self._indexed_version != self.version:
            self.digests.follow(self.file_sizes(), self.read_file)
            self._indexed_version = self.version

    def fetch(self, ids: Longs, columns: list[str]) -> pa.Table:
        """The rows with these id digests, as of the last `catch_up`."""
        wanted = pa.array(ids)
        tables = [self._schema_of(columns).empty_table()]
        for name in self.digests.find(ids).files:
            tables += self._read_rows(name, wanted, columns)
        return pa.concat_tables(tables)

    @until_settled
    def fetch_now(self, ids: Longs, columns: list[str]) -> pa.Table:
        self.catch_up()
        return self.fetch(ids, columns)

    def merge(
        self, rows: pa.Table, compared: list[str], judge: Callable[[Row, Row], Fate]
    ) -> Merged:
        """Store the rows. Exact repeats cost no reading and no commit.

        `judge(row, holder)` sees the `compared` columns, and is asked, in the order of `rows`, only
        where one id has come with different contents.
        """
        if len(rows) == 0:
            return Merged(0, 0, rows)
        is_written = np.zeros(len(rows), np.bool_)
        conflicts = np.array(self._merge(rows, compared, judge, is_written), np.int64)
        conflicts, written = conflicts[~is_written[conflicts]], int(is_written.sum())
        return Merged(written, len(rows) - written - len(conflicts), rows.take(conflicts))

    @until_settled
    def _merge(
        self,
        rows: pa.Table,
        compared: list[str],
        judge: Callable[[Row, Row], Fate],
        is_written: Flags,
    ) -> list[int]:
        """Returns the conflicts. `is_written` outlives an attempt that is overtaken halfway."""
        self.catch_up()
        ids, contents = rows["id_digest"].to_numpy(), rows["content_digest"].to_numpy()
        stored = self.digests.find(ids)
        _, first, group = np.unique(ids, return_index=True, return_inverse=True)
        expected = np.where(stored.found, stored.contents, contents[first[group]])
        is_contested = np.isin(group, group[contents != expected])
        winners = first[~stored.found[first] & ~is_contested[first]]
        conflicts: list[int] = []
        if is_contested.any():
            holders = self.fetch(ids[is_contested], [*compared, "id_digest"])
            settled = _settle(rows, np.flatnonzero(is_contested), holders, judge, conflicts)
            winners = np.concatenate([winners, np.array(settled, np.int64)])
        winners.sort()
        # Apart, so that a few edits among many new rows cost what a few edits do.
        for part in (winners[stored.found[winners]], winners[~stored.found[winners]]):
            if len(part):
                self._commit(rows.select(self.schema.names).take(part))
                is_written[part] = True
        return conflicts

    @until_settled
    def delete(self, choose: Callable[[], Longs]) -> None:
        """Remove the rows whose id digests `choose` gives, on each version tried."""
        self.catch_up()
        if len(ids := np.unique(choose())):
            self._commit(self.schema.empty_table(), ids)
            self.removed += len(ids)

    @until_settled
    def replace(self, decide: Callable[[], Change | None]) -> bool:
        """Make the change that `decide` gives on each version tried. False if it gives none."""
        self.catch_up()
        if (change := decide()) is None:
            return False
        self._commit(change.rows, change.removed)
        return True

    def revise(self, change: Callable[[pa.Table], pa.Table]) -> Iterator[Revised]:
        """Pass every row through `change`, a file at a time, and store those that differ."""
        self.catch_up()
        for ids in self.digests.ids_by_file().values():
            yield self.revise_rows(ids, change)

    @until_settled
    def revise_rows(self, ids: Longs, change: Callable[[pa.Table], pa.Table]) -> Revised:
        self.catch_up()
        before = self.fetch(ids, self.schema.names)
        after = change(before)
        differs = reduce(pc.or_, map(_differs, before.columns, after.columns))
        before, after = before.filter(differs), after.filter(differs)
        self._commit(after)
        return Revised(len(differs), before, after)

    @until_settled
    def append(self, rows: pa.Table) -> None:
        """For rows whose ids cannot have come before."""
        self.refresh()
        self._commit(rows)

    def compact(self) -> None:
        upkeep.compact(self._delta)

    def vacuum(self, retention_hours: int) -> None:
        self.refresh()
        upkeep.vacuum(self._delta, retention_hours)

    def erase(self) -> None:
        upkeep.erase(self._delta, self._files)

    def _schema_of(self, columns: list[str]) -> pa.Schema:
        return pa.schema(map(self.schema.field, columns))

    def _stored(self, columns: list[str]) -> list[str]:
        stored = {field.name for field in self._delta.schema().fields}
        # With no column at all, the rows could not be counted.
        return [name for name in columns if name in stored] or ["id_digest"]

    def _commit(self, rows: pa.Table, removed: Longs = _NO_IDS) -> None:
        """Add or overwrite the rows and remove the ids, at once, as of the last `catch_up`."""
        if not (len(rows) or len(removed)):
            return
        formats.upgrade(self._delta, self.schema)
        how: dict[str, Any] = {"writer_properties": WRITER, "commit_properties": ONLY_ON_LATEST}
        ids = np.concatenate([rows["id_digest"].to_numpy(), removed])
        if not (len(removed) or self.digests.find(ids).found.any()):
            write_deltalake(self._delta, rows, mode="append", **how)
        elif len(ids) <= _MOST_LISTED_IDS:
            listed = f"id_digest IN ({', '.join(map(str, ids.tolist()))})"
            if len(rows):
                write_deltalake(self._delta, rows, mode="overwrite", predicate=listed, **how)
            else:
                self._delta.delete(listed, **how)
        else:
            rewriter = Rewriter(self._delta, self._files, self.schema, self.open_file)
            rewriter.change(self.digests.ids_by_file(), ids, rows)

    def _read_rows(self, name: str, ids: pa.Array, columns: list[str]) -> Iterator[pa.Table]:
        """Unpacks only the row groups that hold them, one at a time."""
        # Every format has `id_digest`, by which the rows can be counted.
        names, schema = list(dict.fromkeys([*columns, "id_digest"])), self._schema_of(columns)
        with self.open_file(name) as file:
            reader = pq.ParquetFile(file, pre_buffer=False)
            is_wanted = pc.is_in(reader.read(["id_digest"], use_threads=False)["id_digest"], ids)
            for group in range(reader.num_row_groups):
                size = reader.metadata.row_group(group).num_rows
                chosen, is_wanted = is_wanted[:size], is_wanted[size:]
                if pc.any(chosen).as_py():
                    rows = reader.read_row_group(group, names, use_threads=False)
                    yield conform(columns_of(rows), schema).filter(chosen)


def _conformed(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield from conform(columns_of(batch), schema).to_batches()


def _differs(first: pa.ChunkedArray, second: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.coalesce(pc.not_equal(first, second), pc.xor(first.is_null(), second.is_null()))


def _settle(
    rows: pa.Table,
    contested: Longs,
    stored: pa.Table,
    judge: Callable[[Row, Row], Fate],
    conflicts: list[int],
) -> list[int]:
    """The rows that end up holding their ids. Those refused are added to `conflicts`."""
    holders = {row["id_digest"]: row for row in stored.to_pylist()}
    winners = {}
    challengers = rows.select(stored.column_names).take(contested).to_pylist()
    for index, row in zip(contested.tolist(), challengers, strict=True):
        holder = holders.get(row["id_digest"])
        fate = Fate.REPLACES if holder is None else judge(row, holder)
        if fate is Fate.REPLACES:
            holders[row["id_digest"]], winners[row["id_digest"]] = row, index
        elif fate is Fate.CONFLICT:
            conflicts.append(index)
    return list(winners.values())
