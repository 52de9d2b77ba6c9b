"""CSV and TSV, as programs and spreadsheets save them."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ysyry.core.errors import InputError
from ysyry.core.records import RECORD_BYTES, Reject
from ysyry.producers.columns import Layout, find_layout, require_columns
from ysyry.producers.files.lines import Block, encoding_reject, is_text
from ysyry.producers.options import ReadOptions
from ysyry.producers.posts import PostMaker

_DELIMITERS = ",;\t|"
# For a table of one column, whose commas a spreadsheet may have left unquoted.
_NO_DELIMITER = "\x1f"
_TITLE_LINES = 30

csv.field_size_limit(max(csv.field_size_limit(), RECORD_BYTES))


class Header(NamedTuple):
    line_index: int
    delimiter: str
    names: list[str]
    layout: Layout


def find_header(block: Block, options: ReadOptions) -> Header:
    """The line near the top that names the most columns that we know; titles may stand above it."""
    candidates = []
    for index, line in enumerate(_lines(block)[:_TITLE_LINES]):
        for delimiter in "\t" if options.format == "tsv" else _DELIMITERS:
            cells = next(csv.reader([line[:65536].replace("\r", "")], delimiter=delimiter), [])
            names = [cell.strip() for cell in cells]
            used = delimiter if len(names) > 1 else _NO_DELIMITER
            candidates.append(Header(index, used, names, find_layout(names, options)))

    def merit(header: Header) -> tuple[bool, int, bool, int, int]:
        is_wide = sum(map(bool, header.names)) > 1
        # A wide line with only a text column is more likely a sentence with a comma than a header.
        is_first = header.line_index == 0
        return (
            "text" in header.layout,
            len(header.layout),
            is_wide and is_first,
            -header.line_index,
            len(header.names),
        )

    return max(candidates, key=merit)


def read_delimited(
    blocks: Iterator[Block], maker: PostMaker, rejects: list[Reject]
) -> Iterator[pa.Table]:
    first = next(blocks)
    header = find_header(first, maker.options)
    lines = first.lines().view(pa.binary())
    top = lines[header.line_index].as_py()
    if reject := encoding_reject(maker.origin, header.line_index + 1, top, maker.options.encoding):
        raise InputError(f"line {reject.position} is {reject.detail}")
    require_columns(header.layout, header.names, maker.options)
    columns = {name: header.names.index(name) for name in chain(*header.layout.values())}
    if twice := [name for name in columns if header.names.count(name) > 1]:
        raise InputError(
            f"line {header.line_index + 1} has two columns called {twice[0]!r}; rename one"
        )
    body = Block(header.line_index + 2, b"".join(lines[header.line_index + 1 :].to_pylist()))
    for rows, positions in _Parser(header, maker, rejects).batches(chain([body], blocks)):
        raw = {name: pa.array([row[i] for row in rows], pa.string()) for name, i in columns.items()}
        yield maker.make(raw, header.layout, np.array(positions, np.int64))


class _Parser:
    """Python's strict reader, restarted after each bad record so that it costs only its own line.

    Arrow's reader is faster, but it drops stray quotes silently and cannot name a record's line.
    """

    def __init__(self, header: Header, maker: PostMaker, rejects: list[Reject]) -> None:
        self._header, self._maker, self._rejects = header, maker, rejects
        self._width = len(header.names)

    def batches(self, blocks: Iterable[Block]) -> Iterator[tuple[list[list[str]], list[int]]]:
        lines: list[str] = []
        first_line, is_clean = 0, True
        for block in chain(blocks, [None]):
            if block is not None:
                if not lines:
                    first_line, is_clean = block.first_line, True
                lines += _lines(block)
                is_clean = is_clean and is_text(block.data)
            rows: list[list[str]] = []
            positions: list[int] = []
            done = self._parse(lines, first_line, block is None, rows, positions)
            if not is_clean:
                rows, positions = self._decodable(rows, positions)
            yield rows, positions
            lines, first_line = lines[done:], first_line + done

    def _parse(
        self,
        lines: list[str],
        first_line: int,
        is_last: bool,
        rows: list[list[str]],
        positions: list[int],
    ) -> int:
        """Fills `rows` and `positions`. Returns how many lines are done; the rest await more."""
        start, width, delimiter, names = 0, self._width, self._header.delimiter, self._header.names
        while start < len(lines):
            base = start
            rest = map(lines.__getitem__, range(base, len(lines)))
            reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
            try:
                for row in reader:
                    end = base + reader.line_num
                    if end - start > 1 and self._swallowed_rows(lines[start:end]):
                        raise csv.Error("a quote is not closed")
                    if any(row) and row != names:
                        if len(row) != width and (len(row) < width or any(row[width:])):
                            if "".join(row).strip():
                                raise csv.Error(f"{len(row)} fields, where the header has {width}")
                        else:
                            rows.append(row)
                            positions.append(first_line + start)
                    start = end
            except csv.Error as error:
                is_open = base + reader.line_num == len(lines) and "end of data" in str(error)
                if is_open and not is_last and _may_grow(lines, start):
                    break
                if row_as_typed := self._literal(lines[start]):
                    rows.append(row_as_typed)
                    positions.append(first_line + start)
                else:
                    self._reject(lines[start], first_line + start, error)
                start += 1
        return start

    def _swallowed_rows(self, lines: list[str]) -> bool:
        """Whether a record of several lines is really several records, joined by stray quotes."""
        delimiter, width = self._header.delimiter, self._width
        return delimiter == "\t" and all(line.count(delimiter) + 1 == width for line in lines)

    def _literal(self, line: str) -> list[str] | None:
        """A line whose quotes are part of its text, as in `7,"Hola" he'i`, or in any plain TSV."""
        cells = line.removesuffix("\n").split(self._header.delimiter)
        is_balanced = all(cell.count('"') % 2 == 0 for cell in cells)
        is_plain = is_balanced or (self._header.delimiter == "\t" and line.endswith("\n"))
        return cells if is_plain and len(cells) == self._width else None

    def _reject(self, line: str, position: int, error: csv.Error) -> None:
        problem = str(error)
        if "field limit" in problem:
            problem = f"a quote is not closed within the limit of {RECORD_BYTES:,} bytes"
        elif "end of data" in problem or "expected after" in problem:
            problem = "a quote is not closed, or is not doubled inside its field"
        raw = line.encode(errors="surrogateescape")
        self._rejects.append(Reject(self._maker.origin, position, "bad_csv", problem, raw))

    def _decodable(
        self, rows: list[list[str]], positions: list[int]
    ) -> tuple[list[list[str]], list[int]]:
        good_rows, good_positions = [], []
        for row, position in zip(rows, positions, strict=True):
            raw = self._header.delimiter.join(row).encode(errors="surrogateescape") + b"\n"
            if reject := encoding_reject(
                self._maker.origin, position, raw, self._maker.options.encoding
            ):
                self._rejects.append(reject)
            else:
                good_rows.append(row)
                good_positions.append(position)
        return good_rows, good_positions


def _may_grow(lines: list[str], start: int) -> bool:
    return sum(map(len, lines[start:])) <= RECORD_BYTES


def _lines(block: Block) -> list[str]:
    *whole, last = block.data.decode(errors="surrogateescape").split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])
