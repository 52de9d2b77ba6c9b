"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ysyry.core.arrays import Longs
from ysyry.core.errors import InputError
from ysyry.core.records import Reject
from ysyry.producers.columns import Layout, find_layout, require_columns
from ysyry.producers.files.lenient_csv import LenientParser
from ysyry.producers.files.lines import Block, encoding_reject, is_text
from ysyry.producers.options import ReadOptions
from ysyry.producers.posts import PostMaker

_DELIMITERS = ",;\t|"
# For a table of one column, whose commas a spreadsheet may have left unquoted.
_NO_DELIMITER = "\x1f"
_TITLE_LINES = 30
_HEADER_BYTES = 100_000
_MOST_CLEAN_COLUMNS = 200


class Header(NamedTuple):
    line_index: int
    delimiter: str
    names: list[str]
    layout: Layout


class _Cells(NamedTuple):
    table: pa.Table
    positions: Longs


def _top_lines(block: Block) -> list[str]:
    return [line.replace("\r", "") for line in Block(1, block.data[:_HEADER_BYTES]).decoded()]


def find_header(block: Block, options: ReadOptions) -> Header:
    """The line near the top that names the most columns that we know; titles may stand above it."""
    candidates = []
    for index, line in enumerate(_top_lines(block)[:_TITLE_LINES]):
        for delimiter in "\t" if options.format == "tsv" else _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter), [])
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


def is_table(block: Block, options: ReadOptions) -> bool:
    """Whether input with no telling suffix is a table, or just has a post like `id, text`."""
    header = find_header(block, options)
    if "text" not in header.layout:
        return False
    if header.line_index == 0:
        return len(header.layout) > 1 or header.delimiter == "\t"
    below = _top_lines(block)[header.line_index + 1 :]
    widths = [
        len(row) for row in csv.reader(below[:_TITLE_LINES], delimiter=header.delimiter) if row
    ]
    return len(header.layout) > 1 and 2 * widths.count(len(header.names)) > len(widths)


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
    body = Block(
        header.line_index + 2,
        first.data[first.offsets[header.line_index + 1] :],
    )
    parser = LenientParser(header.delimiter, header.names, maker, rejects)
    for block in chain([body], blocks, [None]):
        cells = _parse_clean(block, header) if block and parser.is_idle else None
        if cells is None:
            rows, positions = parser.feed(block)
            raw = {
                name: pa.array([row[i] for row in rows], pa.string()) for name, i in columns.items()
            }
            yield maker.make(raw, header.layout, np.array(positions, np.int64))
        else:
            raw = {name: cells.table[i].combine_chunks() for name, i in columns.items()}
            yield maker.make(raw, header.layout, cells.positions)


def _parse_clean(block: Block, header: Header) -> _Cells | None:
    """Arrow's reader is faster, but it drops stray quotes and cannot name a line.

    So it gets only the blocks that are well formed from end to end.
    """
    mark, width = re.escape(header.delimiter), len(header.names)
    inside = r'[^"\r\n]' if header.delimiter == "\t" else r'[^"\r]'
    field = rf'(?:"(?:{inside}|"")*"|(?: *[^ "\r\n{mark}][^\r\n{mark}]*)?)'
    pattern = rf"\A(?:{field}(?:{mark}{field}){{{width - 1}}}\n)+\z"
    whole = pa.array([block.data], pa.binary())
    if (
        width > _MOST_CLEAN_COLUMNS
        or not is_text(block.data)
        or not pc.match_substring_regex(whole, pattern)[0].as_py()
    ):
        return None
    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(block.data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block.data), column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=header.delimiter, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string())
        ),
    )
    text_name = (header.layout.get("text") or header.layout["id"])[0]
    texts = pc.ascii_trim_whitespace(table[header.names.index(text_name)])
    for row in table.filter(pc.is_in(texts, pa.array(["", text_name]))).to_pylist():
        # An empty row or a repeated header is not a record.
        if [cell.strip() for cell in row.values()] in (header.names, [""] * width):
            return None
    positions = block.positions(len(table))
    if len(block.offsets) - 1 > len(table):
        inner = sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
        positions += np.cumsum(inner) - inner
    return _Cells(table, positions)
