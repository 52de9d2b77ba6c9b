"""What travels through Kafka: an Arrow IPC stream of posts, or one JSON record, a message."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.errors import InputError
from ysyry.core.records import POSTS, RECORD_BYTES, Reject, columns_of, conform, rejected_posts
from ysyry.producers.arrow_sizes import expanded_bytes, unpacked_bytes
from ysyry.producers.columns import arrow_layout
from ysyry.producers.files.jsonl import read_uniform
from ysyry.producers.files.lines import Block
from ysyry.producers.json_records import read_records
from ysyry.producers.options import ReadOptions
from ysyry.producers.posts import PostMaker, broken_rules

# Well under the megabyte that a broker takes by default.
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
_POST_FIELDS = set(POSTS)
_JOINED_BYTES = 8 * 2**20
_UNREADABLE = (InputError, OSError, KeyError, ValueError, pa.ArrowException)
_OPTIONS = ReadOptions()
_ORIGIN = attrgetter("origin")


class Message(NamedTuple):
    """`origin` names the topic and the partition."""

    origin: str
    offset: int
    value: bytes


def filled(posts: pa.Table) -> pa.Table:
    """Most posts have none of an article's fields, and empty columns still take time."""
    columns = columns_of(posts).items()
    return posts.select([n for n, c in columns if n in _ALWAYS or c.null_count < len(posts)])


def encode(posts: pa.Table) -> Iterator[bytes]:
    posts = filled(posts)
    lengths = (
        pc.binary_length(posts[side]).fill_null(0).to_numpy()
        for side in {"text", "spanish"}.intersection(posts.schema.names)
    )
    sizes = sum(lengths, np.int64(_POST_BYTES)).cumsum()
    start = 0
    for stop in (*np.flatnonzero(np.diff(sizes // _USUAL_BYTES)) + 1, len(posts)):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, posts.schema, options=_COMPRESSED) as writer:
            writer.write_table(posts.slice(start, stop - start).combine_chunks())
        yield sink.getvalue().to_pybytes()
        start = stop


def decode(messages: Iterable[Message]) -> Iterator[pa.Table]:
    """Posts, in each partition's order. A malformed message becomes a reject with its offset."""
    for origin, partition in groupby(sorted(messages, key=_ORIGIN), _ORIGIN):
        for is_arrow, run in groupby(partition, lambda m: m.value.startswith(_ARROW_START)):
            if is_arrow:
                yield from _decode_arrows(run)
            else:
                yield _decode_records(list(run), _maker(origin))


def _maker(origin: str) -> PostMaker:
    return PostMaker(origin, _OPTIONS, default_source="kafka", infers_date_order=False)


def _decode_records(messages: list[Message], maker: PostMaker) -> pa.Table:
    """Arrow reads them as the lines of a file, if each is sure to be one line and one record."""
    offsets, values = (list(map(attrgetter(name), messages)) for name in ("offset", "value"))
    block = Block(0, b"\n".join(values) + b"\n")
    lines = block.lines()
    if (
        len(lines) == len(values)
        and max(map(len, values)) <= RECORD_BYTES
        and pc.all(pc.and_(pc.starts_with(lines, "{"), pc.ends_with(lines, "}\n"))).as_py()
        and (posts := read_uniform(block, np.array(offsets, np.int64), maker)) is not None
    ):
        return posts
    return read_records(zip(offsets, values, strict=True), maker)


def _decode_arrows(messages: Iterable[Message]) -> Iterator[pa.Table]:
    """A check costs nearly as much for a small batch as for a large one, so our own producers'
    messages are checked together. Any other is decoded by itself."""
    waiting: list[tuple[Message, pa.Table]] = []
    size = 0
    for message in messages:
        alone = []
        try:
            table, unpacked = _unpacked(message)
            if _is_ours(table):
                table.validate(full=True)
                waiting.append((message, table))
                size += unpacked
            else:
                alone = [_foreign_posts(message, table, unpacked)]
        except _UNREADABLE as error:
            alone = [_refused(message, error)]
        if alone or size >= _JOINED_BYTES:
            yield from _joined(waiting) + alone
            waiting, size = [], 0
    yield from _joined(waiting)


def _joined(read: list[tuple[Message, pa.Table]]) -> list[pa.Table]:
    """If they break a rule, only the message that does is rejected."""
    if not read:
        return []
    try:
        tables = (table for _, table in read)
        return [_checked(pa.concat_tables(tables, promote_options="default").combine_chunks())]
    except _UNREADABLE as error:
        if len(read) == 1:
            return [_refused(read[0][0], error)]
        return [posts for one in read for posts in _joined([one])]


def _unpacked(message: Message) -> tuple[pa.Table, int]:
    _require_room(size := unpacked_bytes(message.value))
    options = pa.ipc.IpcReadOptions(use_threads=False)
    table = pa.ipc.open_stream(message.value, options=options).read_all()
    _require_room(size := size + _POST_BYTES * len(table))
    if len(set(table.schema.names)) < table.num_columns:
        raise InputError("two of its columns have one name")
    return table, size


def _is_ours(table: pa.Table) -> bool:
    return set(_ALWAYS) <= set(table.schema.names) and set(table.schema) <= _POST_FIELDS


def _foreign_posts(message: Message, table: pa.Table, size: int) -> pa.Table:
    layout = arrow_layout(table.schema, _OPTIONS)
    table = table.select(list({name for found in layout.values() for name in found}))
    table.validate()
    _require_room(size + sum(expanded_bytes(c) for column in table for c in column.chunks))
    table.validate(full=True)
    raw = {name: column.combine_chunks() for name, column in columns_of(table).items()}
    return _maker(message.origin).make(raw, layout, np.full(len(table), message.offset))


def _refused(message: Message, error: Exception) -> pa.Table:
    problem = f"not a readable Arrow batch of posts: {error}"
    return rejected_posts(
        [Reject(message.origin, message.offset, "bad_message", problem, message.value)]
    )


def _require_room(size: int) -> None:
    if size > UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than the limit of {UNPACKED_BYTES:,} bytes")


def _checked(posts: pa.Table) -> pa.Table:
    """Our own publisher breaks none of these rules, but any program can write to the topic."""
    posts = conform(columns_of(posts), POSTS)
    usable = (
        posts.filter(posts["reason"].is_null())
        if posts["reason"].null_count < len(posts)
        else posts
    )
    if problems := broken_rules(columns_of(usable)):
        raise InputError(next(iter(problems.values()))[1])
    return posts
