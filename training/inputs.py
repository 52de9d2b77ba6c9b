"""What offline training reads, with a record of where it came from."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ysyry.core.errors import InputError
from ysyry.storage.corpus import Corpus
from ysyry.storage.snapshots import SPLITS, Options, export
from ysyry.storage.snapshots.manifest import SNAPSHOT_VERSION
from ysyry.storage.snapshots.rows import Rows

DOCUMENT_COLUMNS = ["text", "category", "source"]
PAIR_COLUMNS = ["guarani", "spanish"]


class Inputs(NamedTuple):
    """`record` is JSON, for a model to keep beside it."""

    documents: pa.Table
    pairs: pa.Table
    record: dict[str, Any]

    def rewritten(self, change: Callable[[pa.ChunkedArray], Any], name: str) -> "Inputs":
        """With `change`, from Arrow strings to as many, applied to every Guaraní text."""

        def apply(table: pa.Table, column: str) -> pa.Table:
            return table.set_column(table.column_names.index(column), column, change(table[column]))

        record = self.record | {"rewritten_by": [*self.record.get("rewritten_by", []), name]}
        return Inputs(apply(self.documents, "text"), apply(self.pairs, "guarani"), record)


class Source(NamedTuple):
    """`location` is a snapshot or a corpus, and `index_url` a search server to read instead."""

    location: str | None = None
    index_url: str | None = None
    query: str | None = None
    spelling: str | None = None

    def read(self, *groups: Sequence[str]) -> list[Inputs]:
        """The inputs of each group of splits, all from one moment."""
        found = self._read(groups)
        if not self.spelling:
            return found
        from ysyry.spelling import restore_all

        def restore(texts: pa.ChunkedArray) -> pa.Array:
            return restore_all(texts, thorough=self.spelling == "thorough").cast(texts.type)

        return [inputs.rewritten(restore, f"{self.spelling} spelling") for inputs in found]

    def _read(self, groups: Sequence[Sequence[str]]) -> list[Inputs]:
        location = self.location
        if self.index_url and not location:
            return _read_index(self.index_url, self.query, groups)
        if self.index_url or not location:
            raise InputError("name one source: a snapshot, a corpus, or --elasticsearch URL")
        if "://" not in location and not Path(location, "documents", "_delta_log").is_dir():
            if self.query is not None:
                raise InputError(
                    f"{location} is not a corpus; to search a snapshot, export it with --query"
                )
            return [read_snapshot(Path(location), splits) for splits in groups]
        # Through a passing snapshot, so that the splits are those of any export.
        with tempfile.TemporaryDirectory(prefix="ysyry-") as folder:
            export(Corpus(location), Path(folder, "snapshot"), Options(query=self.query))
            found = [read_snapshot(Path(folder, "snapshot"), splits) for splits in groups]
        return [each._replace(record=each.record | {"snapshot": location}) for each in found]


def _read_index(url: str, query: str | None, groups: Sequence[Sequence[str]]) -> list[Inputs]:
    from ysyry.core.settings import SearchSettings
    from ysyry.storage.index import SearchIndex
    from ysyry.storage.search.indexed import IndexSearcher
    from ysyry.storage.snapshots.from_index import found

    settings = SearchSettings.load(url=url)
    generation = SearchIndex(settings).current()
    documents, pairs, articles = found(IndexSearcher(settings), query)
    with tempfile.TemporaryDirectory(prefix="ysyry-") as folder:
        rows = Rows(Options(), Path(folder))
        batches = list(rows.documents(documents)), list(rows.pairs(pairs, articles))

    def of(splits: Sequence[str]) -> Inputs:
        tests = [pc.field("split") == SPLITS.index(split) for split in splits]
        tables = [
            _as_texts([part.filter(test) for test in tests for part in parts], columns)
            for parts, columns in zip(batches, (DOCUMENT_COLUMNS, PAIR_COLUMNS), strict=True)
        ]
        checksum = hashlib.sha256()
        for batch in (batch for table in tables for batch in table.to_batches()):
            for row in batch.to_pylist():
                checksum.update(json.dumps(row).encode())
        index = {"query": query, **(generation._asdict() if generation else {})}
        sha256 = {"+".join(splits): checksum.hexdigest()}
        return Inputs(tables[0], tables[1], {"snapshot": url, "index": index, "sha256": sha256})

    return list(map(of, groups))


def _as_texts(tables: list[pa.Table], columns: list[str]) -> pa.Table:
    schema = pa.schema(dict.fromkeys(columns, pa.large_string()))
    parts = [table.select(columns).cast(schema) for table in tables]
    return pa.concat_tables(parts or [schema.empty_table()])


def read_snapshot(folder: Path, splits: Sequence[str] = ("train",)) -> Inputs:
    manifest, checksums = _manifest(folder), {}

    def read(kind: str, columns: list[str]) -> pa.Table:
        tables = []
        for name in (f"{kind}/{split}.parquet" for split in splits):
            try:
                with (folder / name).open("rb") as file:
                    checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
                    tables.append(_as_texts([pq.ParquetFile(file).read(columns)], columns))
            except (pa.ArrowException, OSError, KeyError) as error:
                raise InputError(
                    f"{folder / name} cannot be read ({error}); export again"
                ) from error
        return pa.concat_tables(tables)

    documents, pairs = read("documents", DOCUMENT_COLUMNS), read("sentence_pairs", PAIR_COLUMNS)
    record = {"snapshot": str(folder), "manifest": manifest, "sha256": checksums}
    return Inputs(documents, pairs, record)


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / "manifest.json").read_bytes())
        version = manifest["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder} is not a snapshot: it has no readable manifest.json; "
            "make one with `ysyry export DIR`"
        ) from error
    if version not in range(1, SNAPSHOT_VERSION + 1):
        raise InputError(f"{folder} has the snapshot format {version}; upgrade ysyry to read it")
    return manifest
