"""What travels through Kafka: an Arrow IPC stream of posts, or one JSON record, a message."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.errors import InputError
from ysyry.core.records import POSTS, RECORD_BYTES, Reject, columns_of, conform, rejected_posts
from ysyry.producers.arrow_sizes import expanded_bytes, unpacked_bytes
from ysyry.producers.columns import arrow_layout
from ysyry.producers.json_records import read_records
from ysyry.producers.options import ReadOptions
from ysyry.producers.posts import PostMaker, broken_rules

# A worker holds over a thousand messages at a time, so each is kept small.
_USUAL_BYTES = 256 * 2**10
# Room for the largest record, or for the largest reject with its bytes escaped.
MESSAGE_BYTES = 5 * RECORD_BYTES
UNPACKED_BYTES = 16 * RECORD_BYTES
# About what a post takes besides its text.
_POST_BYTES = 128
_ARROW_START = b"\xff\xff\xff\xff"
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
# With these columns, and none foreign to POSTS, a batch is from one of our own producers.
_ALWAYS = ("text", "origin", "position", "reason")
_OPTIONS = ReadOptions()


class Message(NamedTuple):
    """`origin` names the topic and the partition."""

    origin: str
    offset: int
    value: bytes


def encode(posts: pa.Table) -> Iterator[bytes]:
    lengths = (
        pc.binary_length(posts[side]).fill_null(0).to_numpy() for side in ("text", "spanish")
    )
    sizes = sum(lengths, np.int64(_POST_BYTES)).cumsum()
    # Most posts have none of an article's fields, and empty columns still take time.
    posts = posts.select(
        [n for n in POSTS.names if n in _ALWAYS or posts[n].null_count < len(posts)]
    )
    start = 0
    for stop in (*np.flatnonzero(np.diff(sizes // _USUAL_BYTES)) + 1, len(posts)):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, posts.schema, options=_COMPRESSED) as writer:
            writer.write_table(posts.slice(start, stop - start).combine_chunks())
        yield sink.getvalue().to_pybytes()
        start = stop


def decode(messages: Iterable[Message]) -> Iterator[pa.Table]:
    """Posts, in each partition's order. A malformed message becomes a reject with its offset."""
    by_partition = sorted(messages, key=lambda message: message.origin)
    for (origin, is_arrow), run in groupby(
        by_partition, lambda m: (m.origin, m.value.startswith(_ARROW_START))
    ):
        if is_arrow:
            yield from map(_decode_arrow, run)
        else:
            yield read_records(((message.offset, message.value) for message in run), _maker(origin))


def _maker(origin: str) -> PostMaker:
    return PostMaker(origin, _OPTIONS, default_source="kafka", infers_date_order=False)


def _decode_arrow(message: Message) -> pa.Table:
    try:
        _require_room(size := unpacked_bytes(message.value))
        options = pa.ipc.IpcReadOptions(use_threads=False)
        table = pa.ipc.open_stream(message.value, options=options).read_all()
        _require_room(size := size + _POST_BYTES * len(table))
        if len(set(table.schema.names)) < table.num_columns:
            raise InputError("two of its columns have one name")
        if set(_ALWAYS) <= set(table.schema.names) and set(table.schema) <= set(POSTS):
            table.validate(full=True)
            return _checked(conform(columns_of(table), POSTS))
        layout = arrow_layout(table.schema, _OPTIONS)
        table = table.select(list({name for found in layout.values() for name in found}))
        table.validate()
        _require_room(size + sum(expanded_bytes(c) for column in table for c in column.chunks))
        table.validate(full=True)
        raw = {name: column.combine_chunks() for name, column in columns_of(table).items()}
        return _maker(message.origin).make(raw, layout, np.full(len(table), message.offset))
    except (InputError, OSError, KeyError, ValueError, pa.ArrowException) as error:
        problem = f"not a readable Arrow batch of posts: {error}"
        return rejected_posts(
            [Reject(message.origin, message.offset, "bad_message", problem, message.value)]
        )


def _require_room(size: int) -> None:
    if size > UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than the limit of {UNPACKED_BYTES:,} bytes")


def _checked(posts: pa.Table) -> pa.Table:
    """Our own publisher breaks none of these rules, but any program can write to the topic."""
    usable = (
        posts.filter(posts["reason"].is_null())
        if posts["reason"].null_count < len(posts)
        else posts
    )
    if problems := broken_rules(columns_of(usable)):
        raise InputError(next(iter(problems.values()))[1])
    return posts
