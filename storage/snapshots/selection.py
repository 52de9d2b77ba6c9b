"""Which rows a snapshot takes, as what text, and in which split."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ahocorasick_rs import AhoCorasick

from ysyry.core.arrays import Flags, Longs, Texts, flags
from ysyry.core.compiled import as_string_array
from ysyry.core.digests import digest
from ysyry.core.keys import text_keys
from ysyry.core.records import VISIBLE_DOCUMENTS, coalesced
from ysyry.storage.filters import Filters
from ysyry.storage.kinds import Kind
from ysyry.storage.search.matching import matches
from ysyry.storage.search.query import Query
from ysyry.storage.snapshots.masking import masked

SPLITS = ("train", "validation", "test")
# A page gives only its Guaraní paragraphs, and `excerpt` says so.
EXPORTED_DOCUMENTS = VISIBLE_DOCUMENTS.set(
    VISIBLE_DOCUMENTS.get_field_index("excerpt"), pa.field("excerpt", pa.bool_())
)
_SPLIT_OF_TENTH = np.array([0] * 8 + [1, 2], np.int8)
# A shorter benchmark line is common speech, and keeps out only its own copies.
_LEAST_CONTAINED_WORDS = 5


@dataclass(frozen=True)
class Options:
    """`excluded` has the benchmark's texts, under names for the manifest."""

    filters: Filters = field(default_factory=Filters)
    query: str | None = None
    excluded: dict[str, list[str]] = field(default_factory=dict)
    formats: tuple[str, ...] = ()
    masks: bool = True
    shareable: bool = False
    # `careful` or `thorough`.
    spelling: str | None = None


class Readable(Protocol):
    """A table of the corpus, or what the index found."""

    schema: pa.Schema

    def scan(self, columns: list[str]) -> pa.RecordBatchReader: ...


def words_of(masked_texts: pa.Array) -> pa.ChunkedArray:
    """Equal for near duplicates. Masked first, so that no option can move a text's split."""
    return text_keys(masked_texts, words_only=True)


def split_of(digests: Longs) -> np.ndarray:
    return _SPLIT_OF_TENTH[digests.view(np.uint64) % 10]


class Exclusion:
    def __init__(self, texts: Texts) -> None:
        keys = words_of(masked(as_string_array(texts).cast(pa.string()))).unique()
        keys = keys.filter(pc.not_equal(keys, ""))
        self._digests = digest(keys)
        is_long = pc.greater_equal(pc.count_substring(keys, " "), _LEAST_CONTAINED_WORDS - 1)
        long = [f" {key} " for key in keys.filter(is_long).to_pylist()]
        self._find = AhoCorasick(long).find_matches_as_indexes if long else None

    def covers(self, words: pa.ChunkedArray, digests: Longs) -> Flags:
        """Which texts are a benchmark line, or hold one."""
        is_covered = np.isin(digests, self._digests)
        if self._find:
            padded = pc.binary_join_element_wise(" ", words, " ", "").to_pylist()
            is_covered |= np.fromiter(map(bool, map(self._find, padded)), np.bool_, len(padded))
        return is_covered


def selected(
    table: Readable, kind: Kind, options: Options, left_out: Counter[str]
) -> Iterator[pa.Table]:
    """Without a filter on labels, what is not Guaraní is left out, unless it came as a pair."""
    filters = options.filters
    query = Query(options.query, filters=Filters(labels=filters.labels))
    for rows in coalesced(map(pa.table, table.scan(table.schema.names))):
        rows = rows.combine_chunks()
        reviewed = rows["reviewed_label"]
        is_guarani = flags(pc.is_in(rows["label"], pa.array(["gn", "jopara"])))
        judged = rows
        if kind == "sentence_pair":
            is_right = flags(pc.equal(reviewed, "right"))
            is_guarani |= is_right | flags(rows["spanish_id"].is_null())
            score = pc.if_else(is_right, pa.scalar(1, pa.float32()), rows["score"])
            judged = rows.set_column(rows.schema.get_field_index("score"), "score", score)
        is_wanted = filters.mask(kind, judged, len(rows))
        if options.query is not None:
            is_wanted &= np.isin(np.arange(len(rows)), matches(query, kind, rows, len(rows)))
        tests = {
            "reviewed_as_wrong": ~flags(pc.equal(reviewed, "wrong")),
            "not_guarani": is_guarani | bool(filters.labels),
            "filters": is_wanted,
        }
        yield passing(rows, tests, left_out)


def passing(rows: pa.Table, tests: dict[str, Flags], left_out: Counter[str]) -> pa.Table:
    """Counts each of the other rows under the first test that it fails."""
    is_kept = np.ones(len(rows), np.bool_)
    for reason, passes in tests.items():
        left_out[reason] += int((is_kept & ~passes).sum())
        is_kept &= passes
    return rows if is_kept.all() else rows.filter(is_kept)
