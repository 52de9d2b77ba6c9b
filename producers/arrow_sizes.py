"""How large an Arrow stream will be, before it is unpacked. A few kilobytes can hold gigabytes.

Arrow has no limit of its own, and does not show the sizes that it is about to allocate. They stand
in each message's header, a FlatBuffer laid out by Arrow's `Message.fbs`.
"""

import struct

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.arrays import Longs

# The numbers of fields in Message, DictionaryBatch and RecordBatch.
_HEADER, _DATA, _BUFFERS, _COMPRESSION = 2, 1, 2, 3
# Before Arrow 1.0, a note in the header said that the buffers were compressed.
_OLD_COMPRESSION = b"ARROW:experimental_compression"


def unpacked_bytes(stream: bytes) -> int:
    """Of all its buffers. Raises ValueError or one of Arrow's errors if it is malformed."""
    total = 0
    for message in pa.ipc.MessageReader.open_stream(pa.py_buffer(stream)):
        if message.type in ("record batch", "dictionary"):
            try:
                total += _declared_bytes(message)
            except struct.error as error:
                raise ValueError("a header points outside its message") from error
    return total


def expanded_bytes(column: pa.Array) -> int:
    """What a column gains as plain strings, since a dictionary or a view may repeat a long one."""
    if isinstance(column, pa.ExtensionArray):
        return expanded_bytes(column.storage)
    if pa.types.is_dictionary(column.type):
        lengths = pa.array(_lengths(column.dictionary)).take(column.indices)
        return int(pc.sum(lengths, min_count=0).as_py()) + expanded_bytes(column.dictionary)
    return int(_lengths(column).sum()) if _is_view(column) else 0


def _is_view(column: pa.Array) -> bool:
    return column.type in (pa.string_view(), pa.binary_view())


def _lengths(column: pa.Array) -> Longs:
    if isinstance(column, pa.ExtensionArray):
        return _lengths(column.storage)
    if _is_view(column) and len(column):
        # A view is sixteen bytes, of which the first four are its length.
        views = np.frombuffer(column.buffers()[1], "<u4", 4 * len(column), 16 * column.offset)
        return views[::4].astype(np.int64)
    column.validate(full=True)
    lengths: Longs = pc.binary_length(column.cast(pa.large_string())).fill_null(0).to_numpy()
    return lengths


def _declared_bytes(message: pa.ipc.Message) -> int:
    header, body = message.metadata.to_pybytes(), message.body or b""
    batch = _child(header, struct.unpack_from("<I", header)[0], _HEADER)
    if message.type == "dictionary":
        batch = _child(header, batch, _DATA)
    if not (vector := _child(header, batch, _BUFFERS)):
        return 0
    [count] = struct.unpack_from("<I", header, vector)
    places = struct.unpack_from(f"<{2 * count}Q", header, vector + 4)
    starts, lengths = places[::2], places[1::2]
    if not (_child(header, batch, _COMPRESSION) or _OLD_COMPRESSION in header):
        return int(sum(lengths))
    # A compressed buffer opens with its true length, or with -1 if it was left as it was.
    return sum(
        max(struct.unpack_from("<q", body, min(start, len(body)))[0], length)
        for start, length in zip(starts, lengths, strict=True)
        if length
    )


def _child(header: bytes, table: int, field: int) -> int:
    """Where a table's field points, or 0 if it is absent."""
    layout = table - struct.unpack_from("<i", header, table)[0]
    if 4 + 2 * field >= struct.unpack_from("<H", header, layout)[0]:
        return 0
    [offset] = struct.unpack_from("<H", header, layout + 4 + 2 * field)
    return int(offset and table + offset + struct.unpack_from("<I", header, table + offset)[0])
