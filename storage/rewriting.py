"""Removes or replaces many rows of a table in bounded memory, in two commits.

Delta's own merge holds the table in memory, and a long list of ids is slow. So the rows to go are
first moved into files of their own, which changes no data, as a compaction does not. Then those
files are swapped for the new rows at once, and the change feed shows only what has changed.
"""

import json
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable
from deltalake.transaction import AddAction, RemoveAction
from pyarrow.fs import FileSystem

from ysyry.core.arrays import Longs
from ysyry.core.records import coalesced, columns_of, conform
from ysyry.storage import upkeep
from ysyry.storage.formats import ONLY_ON_LATEST, ROW_GROUP


class Rewriter:
    def __init__(
        self, table: DeltaTable, files: FileSystem, schema: pa.Schema, opener: Callable[[str], Any]
    ) -> None:
        self._table, self._files, self._schema, self._open = table, files, schema, opener

    def change(self, held: dict[str, Longs], ids: Longs, rows: pa.Table) -> None:
        """Remove `ids` and add `rows`, unless the table has moved. `held` has each file's ids."""
        sizes, going, moves = upkeep.file_sizes(self._table), {}, list[Any]()
        for name, own in held.items():
            if (is_going := np.isin(own, ids)).all():
                going[name] = sizes[name]
            elif is_going.any():
                staying, parted = (
                    self._write(self._read(name, own[is_going], wanted), is_change=False)
                    for wanted in (False, True)
                )
                moves += [_removal(name, sizes[name], is_change=False), staying, parted]
                going[parted.path] = parted.size
        if moves:
            # This stands even if others have written meanwhile, so a second attempt is short.
            self._commit(moves, None)
        swap: list[Any] = [_removal(name, size, is_change=True) for name, size in going.items()]
        swap += [self._write([rows], is_change=True)] if len(rows) else []
        self._commit(swap, ONLY_ON_LATEST)

    def _commit(self, actions: list[Any], properties: Any) -> None:
        """Moves one version on. If another writer took that one, the next commit is refused."""
        version = self._table.version()
        self._table.create_write_transaction(
            actions, "append", self._table.schema(), commit_properties=properties
        )
        self._table.load_as_version(version + 1)

    def _read(self, name: str, ids: Longs, wanted: bool) -> Iterator[pa.Table]:
        with self._open(name) as file:
            reader, listed = pq.ParquetFile(file, pre_buffer=False), pa.array(ids)
            for batch in reader.iter_batches(ROW_GROUP, use_threads=False):
                rows = conform(columns_of(batch), self._schema)
                is_listed = pc.is_in(rows["id_digest"], listed)
                yield rows.filter(is_listed if wanted else pc.invert(is_listed))

    def _write(self, parts: Iterable[pa.Table], is_change: bool) -> AddAction:
        name, count = f"part-00000-{uuid.uuid4()}-c000.zstd.parquet", 0
        with (
            self._files.open_output_stream(name) as file,
            pq.ParquetWriter(file, self._schema, compression="zstd", store_schema=False) as writer,
        ):
            for rows in coalesced(parts):
                writer.write_table(rows, ROW_GROUP)
                count += len(rows)
        size, stats = self._files.get_file_info(name).size, json.dumps({"numRecords": count})
        return AddAction(name, size, {}, _now(), is_change, stats)


def _removal(name: str, size: int, is_change: bool) -> RemoveAction:
    return RemoveAction(name, is_change, _now(), size, {})


def _now() -> int:
    return time.time_ns() // 10**6
