"""Writes Arrow tables to standard output a column at a time, which keeps up with the identifier."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.app import terminal
from ysyry.core.records import rounded


def write_tabbed(rows: pa.Table) -> None:
    cells = [
        pc.replace_substring_regex(c, terminal.CONTROLS, " ") if _needs(c, terminal.CONTROLS) else c
        for c in map(_as_text, rows.columns)
    ]
    _write(pc.binary_join_element_wise(*cells, "\t", null_handling="replace", null_replacement="-"))


def write_json_lines(rows: pa.Table) -> None:
    parts: list[str | pa.Array] = []
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        cells = _quoted(column) if pa.types.is_string(column.type) else _as_text(column)
        parts += [f'{", " if parts else "{"}"{name}": ', cells.fill_null("null")]
    _write(pc.binary_join_element_wise(*parts, "}", ""))


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = rounded(column).cast(pa.decimal64(5, 4), safe=False)
    return column.cast(pa.string()).combine_chunks()


def _needs(column: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())


def _quoted(column: pa.ChunkedArray) -> pa.Array:
    texts = column.combine_chunks()
    is_odd = pc.match_substring_regex(texts, rf'["\\]|{terminal.CONTROLS}').fill_null(False)
    escaped = pa.array(map(terminal.as_json, texts.filter(is_odd).to_pylist()), pa.string())
    return pc.replace_with_mask(pc.binary_join_element_wise('"', texts, '"', ""), is_odd, escaped)


def _write(lines: pa.Array) -> None:
    if len(lines):
        joined = pc.binary_join(pa.ListArray.from_arrays(np.array([0, len(lines)]), lines), "\n")
        sys.stdout.buffer.writelines([joined[0].as_buffer(), b"\n"])
        sys.stdout.flush()
