"""Creates and opens the corpus's Delta tables, and upgrades those of an earlier format."""

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Schema, WriterProperties
from deltalake.exceptions import DeltaError, TableNotFoundError

from ysyry.core.errors import CorpusError

# Format 2 added columns, which read as null in format 1 until a write adds them to the table.
FORMAT_VERSION = 2
ONLY_ON_LATEST = CommitProperties(max_commit_retries=0)
# A search reads a whole row group for each hit that it shows.
ROW_GROUP = 16_384
WRITER = WriterProperties(compression="ZSTD", compression_level=1, max_row_group_size=ROW_GROUP)

_FORMAT_PROPERTY = "ysyry.formatVersion"
_PROPERTIES = {
    _FORMAT_PROPERTY: str(FORMAT_VERSION),
    "delta.enableChangeDataFeed": "true",
    "delta.deletedFileRetentionDuration": "interval 12 hours",
    "delta.logRetentionDuration": "interval 24 hours",
    # Statistics would copy texts into the log, where a deletion does not reach them.
    "delta.dataSkippingStatsColumns": "id_digest",
}


def open_table(uri: str, schema: pa.Schema, create: bool) -> DeltaTable:
    try:
        table = DeltaTable(uri)
    except TableNotFoundError:
        if not create:
            raise
        table = _create(uri, schema)
    stored = table.metadata().configuration.get(_FORMAT_PROPERTY)
    if stored not in [str(known) for known in range(1, FORMAT_VERSION + 1)]:
        raise CorpusError(
            f"{uri} has format {stored}; this release knows {FORMAT_VERSION}: upgrade ysyry"
            if stored
            else f"{uri} is a Delta table that ysyry did not write"
        )
    return table


def format_of(table: DeltaTable) -> int:
    return int(table.metadata().configuration[_FORMAT_PROPERTY])


def upgrade(table: DeltaTable, schema: pa.Schema) -> None:
    """Each step is a commit that may be repeated. No data file is rewritten."""
    if format_of(table) == FORMAT_VERSION:
        return
    stored = {field.name for field in table.schema().fields}
    if added := [field for field in Schema.from_arrow(schema).fields if field.name not in stored]:
        table.alter.add_columns(added, commit_properties=ONLY_ON_LATEST)
    table.alter.set_table_properties(
        {_FORMAT_PROPERTY: str(FORMAT_VERSION)},
        raise_if_not_exists=False,
        commit_properties=ONLY_ON_LATEST,
    )


def _create(uri: str, schema: pa.Schema) -> DeltaTable:
    try:
        DeltaTable.create(
            uri,
            schema,
            "ignore",
            configuration=_PROPERTIES,
            raise_if_key_not_exists=False,
            commit_properties=ONLY_ON_LATEST,
        )
    except DeltaError:
        # Workers that start together all try; one succeeds.
        if not DeltaTable.is_deltatable(uri):
            raise
    return DeltaTable(uri)
