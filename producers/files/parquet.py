"""Parquet. A record's position is its row, counted from 1."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ysyry.producers.columns import arrow_layout
from ysyry.producers.posts import PostMaker

MAGIC = b"PAR1"
_BATCH_BYTES = 4 * 2**20
_MOST_ROWS = 32_768


def read_parquet(file: IO[bytes], maker: PostMaker) -> Iterator[pa.Table]:
    reader = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
    layout = arrow_layout(reader.schema_arrow, maker.options)
    wanted = list(dict.fromkeys(name for names in layout.values() for name in names))
    groups = [reader.metadata.row_group(i) for i in range(reader.num_row_groups)]
    row_bytes = max(
        (group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0
    )
    rows = min(_MOST_ROWS, _BATCH_BYTES // (row_bytes + 1) + 1)
    position = 1
    for batch in reader.iter_batches(rows, columns=wanted):
        batch.validate(full=True)
        raw = {name: batch[name] for name in wanted}
        yield maker.make(raw, layout, np.arange(position, position + len(batch)))
        position += len(batch)
