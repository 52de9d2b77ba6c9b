"""Cuts a stream of bytes into blocks of whole lines, in bounded memory."""

import codecs
import os
import select
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from io import BufferedIOBase, RawIOBase
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.arrays import Ints, Longs
from ysyry.core.errors import InputError
from ysyry.core.records import RECORD_BYTES, Reject, oversized
from ysyry.core.texts import ENCODING_ADVICE

# Under the limit, so that only a line that began in an earlier piece can be over it.
BLOCK_BYTES = RECORD_BYTES
# A line this long is no record at all, and the rest of its file is not read.
HOPELESS_BYTES = 64 * 2**20
_QUIET_SECONDS = 0.2
_TRICKLE_SECONDS = 1.0


@dataclass(frozen=True)
class Block:
    """Lines that each end in a line feed, except the last one of a file."""

    first_line: int
    data: bytes

    @cached_property
    def offsets(self) -> Ints:
        """Where each line starts, and where the last one ends."""
        ends = np.flatnonzero(np.frombuffer(self.data, np.uint8)[:-1] == ord("\n")) + 1
        return np.concatenate(([0], ends, [len(self.data)]), dtype=np.int32)

    def lines(self) -> pa.Array:
        """With their line feeds, unchecked and uncopied."""
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.string(), len(self.offsets) - 1, buffers)

    def split(self) -> list[bytes]:
        """Without their line feeds. On long lines, several times faster than `bytes.split`."""
        bounds = self.offsets.tolist()
        bounds[-1] += not self.data.endswith(b"\n")
        return [self.data[start : end - 1] for start, end in pairwise(bounds)]

    def decoded(self) -> list[str]:
        """With their line feeds. Bytes that are not UTF-8 become lone surrogates."""
        *whole, last = self.data.decode(errors="surrogateescape").split("\n")
        return [line + "\n" for line in whole] + ([last] if last else [])

    def positions(self, count: int) -> Longs:
        return np.arange(self.first_line, self.first_line + count)


def pieces(stream: BufferedIOBase, pipe: int | None) -> Iterator[bytes]:
    """About BLOCK_BYTES at a time, or less when the pipe behind the stream is slow or quiet."""
    parts: list[bytes] = []
    size, due = 0, 0.0
    try:
        while part := stream.read1(BLOCK_BYTES - size):
            due = due if parts else time.monotonic() + _TRICKLE_SECONDS
            parts.append(part)
            size += len(part)
            if size >= BLOCK_BYTES or (
                pipe is not None and (time.monotonic() > due or _is_quiet(pipe))
            ):
                yield b"".join(parts)
                parts, size = [], 0
    except Exception:
        # What came before the damage in a compressed file is sound.
        yield b"".join(parts)
        raise
    yield b"".join(parts)


class Rejoined(RawIOBase):
    """Pieces as a stream again, for a reader that wants one."""

    def __init__(self, source: Iterator[bytes]) -> None:
        self._source = filter(None, source)
        self._rest = memoryview(b"")
        self._position = 0

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._source, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        self._position += size
        return size


def as_utf8(source: Iterable[bytes], encoding: str) -> Iterable[bytes]:
    """Bytes that `encoding` does not have pass through, to be rejected with their line."""
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        return source
    texts = codecs.iterdecode(source, encoding, "surrogateescape")
    return (text.encode(errors="surrogateescape") for text in texts)


def blocks(source: Iterable[bytes], origin: str, rejects: list[Reject]) -> Iterator[Block]:
    """A line over the limit is added to `rejects`, and stands as an empty one."""
    line, carried, skipped, ending = 1, b"", 0, b""
    for piece in source:
        data = carried + piece
        if not ending and (b"\n" in data or b"\r" in data[:-1]):
            ending = _line_ending(data)
        if ending == b"\r":
            data = data.replace(b"\r", b"\n")
        first_end, cut = data.find(b"\n"), data.rfind(b"\n") + 1
        length = len(data) if first_end < 0 else first_end
        if skipped or length > RECORD_BYTES:
            if not skipped:
                rejects.append(oversized(origin, line, data))
            skipped = skipped + length if first_end < 0 else 0
            if skipped > HOPELESS_BYTES:
                raise InputError(
                    f"line {line} has no end in {HOPELESS_BYTES:,} bytes; stopped there"
                )
            data, cut = data[length:], max(cut - length, 0)
        carried = data[cut:]
        if cut:
            yield (block := _block(line, data[:cut]))
            line += len(block.offsets) - 1
    if carried:
        yield _block(line, carried)


def is_text(data: bytes) -> bool:
    """UTF-16 read as UTF-8 can be valid, but it is full of NULs."""
    try:
        pa.array([data], pa.binary()).cast(pa.string())
    except pa.ArrowInvalid:
        return False
    return b"\0" not in data


def encoding_reject(origin: str, position: int, raw: bytes, encoding: str) -> Reject | None:
    """Why `raw` is not text, if it is not."""
    try:
        _, used = codecs.utf_8_decode(raw, "strict", False)
    except UnicodeDecodeError as error:
        byte = raw[error.start]
    else:
        # After plain ASCII, a last byte from 0xE0 up is more likely Latin-1's á than half a letter.
        if used < len(raw) and (raw[used] < 0xE0 or not raw[:used].isascii()):
            return Reject(origin, position, "cut_short", "the file ends inside a character", raw)
        if used == len(raw) and b"\0" not in raw:
            return None
        byte = raw[used] if used < len(raw) else 0
    problem = f"not {encoding.upper()} (byte 0x{byte:02X}); {ENCODING_ADVICE}"
    return Reject(origin, position, "encoding", problem, raw)


def screened(block: Block, origin: str, encoding: str, rejects: list[Reject]) -> Block:
    """The block with its undecodable lines emptied and added to `rejects`."""
    if is_text(block.data):
        return block
    lines = block.lines().view(pa.binary()).to_pylist()
    for index, line in enumerate(lines):
        if reject := encoding_reject(origin, block.first_line + index, line, encoding):
            rejects.append(reject)
            lines[index] = b"\n"
    return Block(block.first_line, b"".join(lines))


def _line_ending(start: bytes) -> bytes:
    """In a file with line feeds, a lone carriage return is part of the text. But a spreadsheet that
    ends its rows with carriage returns breaks a cell with a line feed."""
    if b"\r" not in start[:-2]:
        return b"\n"
    is_sheet = start.count(b"\r") > start.count(b"\n") and b"\r\n" not in start
    is_sheet = is_sheet and start.find(b"\r") < start.find(b"\n") and not start.endswith(b"\n")
    return b"\r" if is_sheet or b"\n" not in start[:-1] else b"\n"


def _block(line: int, data: bytes) -> Block:
    block = Block(line, data.replace(b"\r\n", b"\n") if b"\r" in data else data)
    # Files that were joined with `cat` have a byte order mark at each seam.
    if pc.any(pc.starts_with(block.lines(), "\ufeff")).as_py():
        data = block.data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        return Block(line, data or b"\n")
    return block


def _is_quiet(pipe: int) -> bool:
    return os.name == "posix" and not select.select([pipe], [], [], _QUIET_SECONDS)[0]
