"""Writes Arrow tables to standard output a column at a time, which keeps up with the identifier."""

import sys
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.app import terminal
from ysyry.core.records import rounded
from ysyry.langid import Token

Tagged = Iterable[list[Token]]


def write_tabbed(rows: pa.Table, tagged: Tagged | None) -> None:
    """Only `text` is the user's own, and may hold tabs or line breaks."""
    if tagged is not None:
        texts = [" ".join(f"{token.token}/{token.tag}" for token in tokens) for tokens in tagged]
        rows = rows.drop_columns("text").append_column("text", pa.array(texts, pa.string()))
    cells = [
        _amended(
            column.combine_chunks(), f"{terminal.FORMULA_START}|{terminal.CONTROLS}", terminal.cell
        )
        if name == "text"
        else _as_text(column)
        for name, column in zip(rows.column_names, rows.columns, strict=True)
    ]
    _write(pc.binary_join_element_wise(*cells, "\t", null_handling="replace", null_replacement="-"))


def write_json_lines(rows: pa.Table, tagged: Tagged | None) -> None:
    parts: list[str | pa.Array] = []
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        cells = _as_text(column)
        if pa.types.is_string(column.type):
            escaped = _amended(
                cells, rf'["\\]|{terminal.CONTROLS}', lambda text: terminal.as_json(text)[1:-1]
            )
            cells = pc.binary_join_element_wise('"', escaped, '"', "")
        parts += [f'{", " if parts else "{"}"{name}": ', cells.fill_null("null")]
    if tagged is not None:
        lists = (terminal.as_json([token._asdict() for token in tokens]) for tokens in tagged)
        parts += [', "tokens": ', pa.array(lists, pa.string())]
    _write(pc.binary_join_element_wise(*parts, "}", ""))


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = rounded(column).cast(pa.decimal64(5, 4), safe=False)
    return column.cast(pa.string()).combine_chunks()


def _amended(texts: pa.Array, pattern: str, amend: Callable[[str], str]) -> pa.Array:
    is_odd = pc.match_substring_regex(texts, pattern).fill_null(False)
    return pc.replace_with_mask(
        texts, is_odd, pa.array(map(amend, texts.filter(is_odd).to_pylist()), pa.string())
    )


def _write(lines: pa.Array) -> None:
    if len(lines):
        joined = pc.binary_join(pa.ListArray.from_arrays(np.array([0, len(lines)]), lines), "\n")
        sys.stdout.buffer.writelines([joined[0].as_buffer(), b"\n"])
        sys.stdout.flush()
