"""Python's strict CSV reader, restarted after a bad record so that it costs only its line."""

import csv

from ysyry.core.records import RECORD_BYTES, Reject
from ysyry.producers.files.lines import Block, encoding_reject, is_text
from ysyry.producers.posts import PostMaker

csv.field_size_limit(max(csv.field_size_limit(), RECORD_BYTES))


class LenientParser:
    def __init__(
        self, delimiter: str, names: list[str], maker: PostMaker, rejects: list[Reject]
    ) -> None:
        self._delimiter, self._names, self._width = delimiter, names, len(names)
        self._maker, self._rejects = maker, rejects
        # The lines of a record whose quote is still open.
        self._waiting: list[str] = []
        self._first_line, self._is_decodable = 0, True

    @property
    def is_idle(self) -> bool:
        return not self._waiting

    def feed(self, block: Block | None) -> tuple[list[list[str]], list[int]]:
        """The records that are now complete, and their lines. None is the end of the file."""
        if block is not None:
            if self.is_idle:
                self._first_line, self._is_decodable = block.first_line, True
            self._waiting += block.decoded()
            self._is_decodable = self._is_decodable and is_text(block.data)
        rows: list[list[str]] = []
        positions: list[int] = []
        done = self._parse(self._waiting, self._first_line, block is None, rows, positions)
        self._waiting, self._first_line = self._waiting[done:], self._first_line + done
        return (rows, positions) if self._is_decodable else self._decodable(rows, positions)

    def _parse(
        self,
        lines: list[str],
        first_line: int,
        is_last: bool,
        rows: list[list[str]],
        positions: list[int],
    ) -> int:
        """Fills `rows` and `positions`. Returns how many lines are done; the rest await more."""
        start, width, delimiter, names = 0, self._width, self._delimiter, self._names
        # If every line opens a quote that runs to the end, trying each in turn would be quadratic.
        rereads = 5 * len(lines) + 1000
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
                failed_at = base + reader.line_num
                if (rereads := rereads - (failed_at - start)) < 0 and failed_at > start + 1:
                    self._reject("".join(lines[start:failed_at]), first_line + start, error)
                    start = failed_at
                    continue
                if row_as_typed := self._literal(lines[start]):
                    rows.append(row_as_typed)
                    positions.append(first_line + start)
                else:
                    self._reject(lines[start], first_line + start, error)
                start += 1
        return start

    def _swallowed_rows(self, lines: list[str]) -> bool:
        """Whether a record of several lines is really several records, joined by stray quotes."""
        delimiter, width = self._delimiter, self._width
        return delimiter == "\t" and all(line.count(delimiter) + 1 == width for line in lines)

    def _literal(self, line: str) -> list[str] | None:
        """A line whose quotes are part of its text, as in `7,"Hola" he'i`, or in any plain TSV."""
        cells = line.removesuffix("\n").split(self._delimiter)
        is_balanced = all(cell.count('"') % 2 == 0 for cell in cells)
        is_plain = is_balanced or (self._delimiter == "\t" and line.endswith("\n"))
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
            raw = self._delimiter.join(row).encode(errors="surrogateescape") + b"\n"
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
