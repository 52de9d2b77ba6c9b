"""Merges a table's small files, and removes the files that it no longer uses.

Each change is one atomic commit, so a kill loses nothing.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import CommitFailedError, DeltaError
from pyarrow.fs import FileSelector, FileSystem

from ysyry.storage.formats import WRITER

# Small files are merged into middling ones and those into large ones, so that a row is rewritten
# a few times in its life and not at every compaction.
_FILE_SIZES = (2**20, 8 * 2**20, 64 * 2**20)
_FILES_TO_COMPACT = 16
# A file that no version names, and is younger than this, may be about to be committed.
_LONGEST_WRITE_SECONDS = 600

_log = logging.getLogger(__name__)


def is_overtaken(error: BaseException) -> bool:
    """Another writer has committed first, or has erased a file of the version that we read."""
    is_missing = isinstance(error, FileNotFoundError) or "not found" in str(error)
    is_erased = is_missing and ".parquet" in str(error)
    return is_erased or isinstance(error, CommitFailedError)


def file_sizes(table: DeltaTable) -> dict[str, int]:
    actions = pa.table(table.get_add_actions(flatten=True))
    return dict(zip(actions["path"].to_pylist(), actions["size_bytes"].to_pylist(), strict=True))


def compact(table: DeltaTable) -> None:
    with _unless_overtaken():
        sizes = file_sizes(table)
        for target in _FILE_SIZES:
            if sum(size < target // 2 for size in sizes.values()) >= _FILES_TO_COMPACT:
                table.optimize.compact(target_size=target, writer_properties=WRITER)
                sizes = file_sizes(table)


def vacuum(table: DeltaTable, retention_hours: int) -> None:
    with _unless_overtaken():
        table.vacuum(retention_hours, dry_run=False, enforce_retention_duration=False, full=True)
    _remove_half_written(table)


def erase(table: DeltaTable, files: FileSystem) -> None:
    """Remove every earlier version and the change feed now. Their readers must start again."""
    listed = files.get_file_info(FileSelector("", recursive=True))
    table.update_incremental()
    live = file_sizes(table)
    replaced = set(table.vacuum(0, dry_run=True, enforce_retention_duration=False))
    for file in listed:
        is_data = file.path.endswith(".parquet") and not file.path.startswith("_delta_log")
        if (is_data and file.path not in live) and (
            file.path in replaced
            or file.path.startswith("_change_data")
            or time.time() - file.mtime_ns / 1e9 > _LONGEST_WRITE_SECONDS
        ):
            with suppress(FileNotFoundError):
                files.delete_file(file.path)
    _remove_half_written(table)


def local_folder(table: DeltaTable) -> Path | None:
    uri = urlsplit(table.table_uri)
    return Path(url2pathname(uri.path)) if uri.scheme == "file" else None


def _remove_half_written(table: DeltaTable) -> None:
    """On a disk a file is written as `NAME#1` and then renamed. Delta's listings hide those."""
    for path in folder.rglob("*#[0-9]*") if (folder := local_folder(table)) else ():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _LONGEST_WRITE_SECONDS:
                path.unlink()


@contextmanager
def _unless_overtaken() -> Iterator[None]:
    try:
        yield
    except (DeltaError, FileNotFoundError) as error:
        if not is_overtaken(error):
            raise
        _log.debug("another writer did the upkeep first: %s", error)
