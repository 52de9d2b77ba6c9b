"""Turns the raw columns of any input into posts, and names the rows that cannot be read."""

import json
from collections.abc import Mapping
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core import dates
from ysyry.core.arrays import Longs
from ysyry.core.records import FIELD_BYTES, ID_BYTES, POSTS, RECORD_BYTES, columns_of, conform
from ysyry.producers.articles import article_columns
from ysyry.producers.columns import ARTICLE_FIELDS, Layout
from ysyry.producers.options import NO_COLUMN, ReadOptions

# How programs write "no value" in a field that is not text.
_BLANKS = ["", "-", "nan", "NaN", "NaT", "null", "NULL", "None", "N/A", "n/a", "#N/A", "NA", "\\N"]
_TRUE = ["true", "1", "yes", "si", "sí", "verdadero", "t"]
_CATEGORIES = ["A", "B", "C"]
_PARAGUAY = ["PY", "PRY", "PARAGUAY", "PARAGUÁI", "PARAGUAI", "LOCAL"]
# A float holds 15 digits. With more, or with an exponent, the id has been rounded.
_ROUNDED_ID = r"^(\d([.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+|\d{16,}[.,]0+)$"
# What spreadsheets and data frames add to a whole number: ="123", '123 and 123.0.
_DRESSED_ID = r"""^(?:="(\d+)"|'(\d+)|(\d{1,15})\.0+)$"""
_LIMITS = (
    {"text": RECORD_BYTES, "id": ID_BYTES, "translations": 16 * FIELD_BYTES}
    | dict.fromkeys(
        ("country", "source", "url", "title", "site", "licence", "author", "document"), FIELD_BYTES
    )
    | {"spanish": RECORD_BYTES, "dropped": 40}
)

# For each bad row, its reason and a detail for the user.
Problems = dict[int, tuple[str, str]]


class PostMaker:
    """Makes the posts of one input, remembering what its first dates showed of their order."""

    def __init__(
        self,
        origin: str,
        options: ReadOptions,
        default_source: str = "file",
        infers_date_order: bool = True,
    ) -> None:
        self.origin = origin
        self.options = options
        self._default_source = default_source
        self._zone = dates.load_zone(options.timezone)
        self._date_order = options.date_order
        self._infers_date_order = infers_date_order

    def make(self, raw: Mapping[str, pa.Array], layout: Layout, positions: Longs) -> pa.Table:
        rows = len(positions)
        problems: Problems = {}
        found = {field: [raw[name] for name in names] for field, names in layout.items()}
        text = _first_value(found.get("text", []), rows, blanks=[""])
        ids = _ids(found.get("id", []), rows, problems)
        deleted = pc.is_in(
            pc.utf8_lower(_first_value(found.get("deleted", []), rows)), pa.array(_TRUE)
        )
        given_source = [] if self.options.source else found.get("source", [])
        columns = {
            "id": ids,
            "text": text,
            "created_at": self._times(found.get("created_at", []), rows, problems),
            "edited_at": self._times(found.get("edited_at", []), rows, problems),
            "country": self._countries(found.get("country", []), rows),
            "source": _first_value(given_source, rows).fill_null(
                self.options.source or self._default_source
            ),
            "url": _first_value(found.get("url", []), rows),
            "deleted": deleted,
            "origin": pa.repeat(self.origin, rows),
            "position": pa.array(positions),
        }
        for field in found.keys() & {"licence", "author", "scope", "dropped", "document"}:
            columns[field] = _first_value(found[field], rows)
        if self.options.licence:
            columns["licence"] = pa.repeat(self.options.licence, rows)
        if "category" in found:
            given = pc.utf8_upper(_first_value(found["category"], rows))
            columns["category"] = pc.if_else(pc.is_in(given, pa.array(_CATEGORIES)), given, None)
        if "spanish" in found:
            columns["spanish"] = _first_value(found["spanish"], rows, blanks=[""])
            columns["text"] = pc.if_else(columns["spanish"].is_valid(), text, None)
        elif "title" in found or self.options.site:
            for field in ("title", *ARTICLE_FIELDS):
                columns[field] = _first_value(found.get(field, []), rows)
            if self.options.site != NO_COLUMN:
                columns |= article_columns(columns, self.options.site, self._zone)
        posts = conform(columns, POSTS)
        problems.update(broken_rules(columns_of(posts)))
        if problems:
            # A post that is no article has these columns only if it came among articles.
            unread = {name for field in ARTICLE_FIELDS for name in layout.get(field, [])}
            is_article = posts["site"].is_valid().combine_chunks()
            raw = {
                name: pc.if_else(is_article, _strings(column), None) if name in unread else column
                for name, column in raw.items()
            }
        return _with_problems(posts, raw, problems)

    def _countries(self, candidates: list[pa.Array], rows: int) -> pa.Array:
        names = _first_value(candidates, rows).fill_null(self.options.country).dictionary_encode()
        capitals = pc.utf8_upper(names.dictionary)
        return pc.if_else(pc.is_in(capitals, pa.array(_PARAGUAY)), "PY", capitals).take(
            names.indices
        )

    def _times(self, candidates: list[pa.Array], rows: int, problems: Problems) -> pa.Array:
        result = pa.nulls(rows, POSTS.field("created_at").type)
        for column in candidates:
            if not (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
                column = _first_value([column], rows)
            if result.null_count < rows:
                column = pc.if_else(result.is_null(), column, None)
            if (
                self._infers_date_order
                and self._date_order is None
                and pa.types.is_string(column.type)
            ):
                day_or_month_first = pc.match_substring_regex(column, r"^\D*\d\d?[-/.]")
                self._date_order = dates.evident_order(
                    column.filter(day_or_month_first).to_pylist()
                )
            times, errors = dates.read_times(column, self._zone, self._date_order)
            if errors:
                values = column.cast(pa.string())
                for row in _where(pc.and_(times.is_null(), values.is_valid())):
                    value = values[row].as_py()
                    problems.setdefault(row, _date_problem(value, errors[value]))
            result = pc.coalesce(result, times)
        return result


def broken_rules(posts: Mapping[str, pa.Array]) -> Problems:
    """The rows that the corpus or the index could not hold."""
    problems = {}
    for field, limit in _LIMITS.items():
        if posts[field].null_count == len(posts[field]):
            continue
        for row in _where(pc.greater(pc.binary_length(posts[field]), limit)):
            problems[row] = ("too_large", f"the {field} is over the limit of {limit:,} bytes")
    for field in ("created_at", "edited_at"):
        for row in _where(dates.out_of_range(posts[field])):
            problems[row] = ("bad_date", f"the year of {field} is out of range")
    category = posts["category"]
    for row in _where(pc.and_not(category.is_valid(), pc.is_in(category, pa.array(_CATEGORIES)))):
        problems[row] = ("bad_message", "a category is A, B or C")
    for row in _where(pc.equal(posts["id"], "")):
        problems[row] = ("no_id", "an id cannot be empty")
    for row in _where(pc.and_(posts["deleted"], posts["id"].is_null())):
        problems[row] = ("no_id", "a deletion needs the id of its post")
    for row in _where(pc.and_(posts["site"].is_valid(), posts["id"].is_null())):
        problems[row] = ("no_id", "an article, or its deletion, needs an id")
    return problems


def _with_problems(posts: pa.Table, raw: Mapping[str, pa.Array], problems: Problems) -> pa.Table:
    """Turn the bad rows into rejects, in place, keeping their raw values as JSON."""
    if not problems:
        return posts
    rows = sorted(problems)
    originals = pa.table({name: _strings(column.take(rows)) for name, column in raw.items()})
    # Which empty columns a row has depends on its neighbours, and a replay must give the same text.
    filled = ({k: v for k, v in row.items() if v is not None} for row in originals.to_pylist())
    as_json = (json.dumps(row, ensure_ascii=False) for row in filled)
    rejects = conform(
        {
            **{name: posts[name].take(rows) for name in ("origin", "position", "source")},
            **{
                name: pc.utf8_slice_codeunits(posts[name].take(rows), 0, FIELD_BYTES)
                for name in ("id", "author", "url")
            },
            "reason": pa.array([problems[row][0] for row in rows]),
            "detail": pa.array([problems[row][1] for row in rows]),
            "text": pa.array([text[:RECORD_BYTES] for text in as_json]),
        },
        POSTS,
    )
    order = np.arange(len(posts))
    order[rows] = len(posts) + np.arange(len(rows))
    return pa.concat_tables([posts, rejects]).take(order)


def _date_problem(value: str, error: ValueError) -> tuple[str, str]:
    if isinstance(error, dates.AmbiguousDateError):
        return "ambiguous_date", f"in {value!r}, {error}: pass --date-order dmy or mdy"
    return "bad_date", f"{value[:80]!r} is not a date: {error}. --date-column none ignores dates"


def _ids(candidates: list[pa.Array], rows: int, problems: Problems) -> pa.Array:
    ids = _first_value(candidates, rows)
    if pc.all(pc.ascii_is_decimal(ids), min_count=0).as_py():
        return ids
    for row in _where(pc.match_substring_regex(ids, _ROUNDED_ID)):
        problems[row] = (
            "damaged_id",
            f"the id {ids[row].as_py()[:80]} was rounded, as spreadsheets do. Export ids as text, "
            "or pass --id-column none to tell posts apart by their text",
        )
    if pc.any(pc.match_substring_regex(ids, _DRESSED_ID)).as_py():
        return pc.replace_substring_regex(ids, _DRESSED_ID, r"\1\2\3")
    return ids


def _first_value(candidates: list[pa.Array], rows: int, blanks: list[str] = _BLANKS) -> pa.Array:
    def cleaned(column: pa.Array) -> pa.Array:
        values = pc.ascii_trim_whitespace(_strings(column))
        # Only short values can be blanks, and comparing lengths is cheaper than hashing texts.
        shortest = pc.min(pc.binary_length(values)).as_py()
        if shortest is None or shortest > max(map(len, blanks)):
            return values
        return pc.if_else(pc.is_in(values, pa.array(blanks)), None, values)

    if not candidates:
        return pa.nulls(rows, pa.string())
    return reduce(pc.coalesce, map(cleaned, candidates))


def _strings(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        # Arrow would write 1e+12 for a whole number that a float holds exactly.
        is_exact = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        whole = pc.if_else(is_exact, column, None).cast(pa.int64())
        return pc.coalesce(whole.cast(pa.string()), column.cast(pa.string()))
    return column.cast(pa.string())


def _where(mask: pa.Array) -> list[int]:
    rows: list[int] = pc.indices_nonzero(mask).to_pylist() if pc.any(mask).as_py() else []
    return rows
