"""The search back end that needs no server: it scans the corpus's keys, a row group a thread."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.arrays import Longs, counted, flags
from ysyry.core.machine import cores
from ysyry.core.records import json_rows
from ysyry.storage.corpus import Corpus
from ysyry.storage.kinds import COLUMNS, as_hit, searchable
from ysyry.storage.search.matching import matches
from ysyry.storage.search.parts import Columns, Part, parts_of
from ysyry.storage.search.query import FACETS, UNDATED, Hit, Page, Query, cursor, ranked
from ysyry.storage.table import until_settled

_ORDER = [("time", "descending"), ("id", "ascending")]
_PLACES = pa.schema([("time", pa.int64()), ("id", pa.string()), ("row", pa.int64())])

_Result = TypeVar("_Result")


class CorpusSearcher:
    """Always on the corpus's latest version. Safe for several threads, if it owns its Corpus."""

    page_size = 100_000

    def __init__(self, corpus: Corpus, cache_bytes: int = 0) -> None:
        self._corpus = corpus
        self._columns = Columns(cache_bytes)
        self._parts: dict[str, list[Part]] = {}
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(min(cores(), 8))

    def page(self, query: Query, counts: bool = False) -> Page:
        with self._corpus.explaining_errors():
            return self._page(query, counts)

    def over_hits(self, query: Query, use: Callable[[Part, Longs], _Result]) -> list[_Result]:
        """The results of `use` for each row group that has hits, and the numbers of those."""
        with self._corpus.explaining_errors():
            return until_settled(self._over_hits)(query, use)

    def files(self) -> frozenset[str]:
        """These change whenever the hits of any query may."""
        with self._corpus.explaining_errors():
            return frozenset(part.file for part in until_settled(self._latest_parts)())

    @until_settled
    def _page(self, query: Query, counts: bool) -> Page:
        def use(part: Part, rows: Longs) -> tuple[Part, pa.Table, dict[str, Counter[str]]]:
            return part, _best(query, part, rows), _facets(part, rows) if counts else {}

        results = self._over_hits(query, use)
        numbered = [
            places.append_column("part", pa.repeat(number, len(places)))
            for number, (_, places, _) in enumerate(results)
        ]
        page = Page([])
        if numbered:
            best = pa.concat_tables(numbered).sort_by(_ORDER)[: query.limit + 1]
            [last] = best[-2:][:1].to_pylist() or [{}]
            following = cursor(last["time"], last["id"]) if len(best) > query.limit > 0 else None
            page = Page(self._hits(best[: query.limit], [r[0] for r in results]), following)
        if not counts:
            return page
        facets = {name: sum((r[2][name] for r in results), Counter[str]()) for name in FACETS}
        shown = {name: ranked(values) for name, values in facets.items()}
        return page._replace(total=facets["kind"].total(), facets=shown)

    def _over_hits(self, query: Query, use: Callable[[Part, Longs], _Result]) -> list[_Result]:
        def work(part: Part) -> list[_Result]:
            rows = matches(query, part.kind, part, part.size)
            return [use(part, rows)] if len(rows) else []

        parts = [part for part in self._latest_parts() if part.kind in query.kinds]
        return [result for results in self._pool.map(work, parts) for result in results]

    def _hits(self, places: pa.Table, parts: list[Part]) -> list[Hit]:
        owners, rows = places["part"].to_numpy(), places["row"].to_numpy()
        hits: dict[int, Hit] = {}
        for number in np.unique(owners).tolist():
            ranks, part = np.flatnonzero(owners == number), parts[number]
            names = [name for name in COLUMNS[part.kind] if name != "search_key"]
            columns = self._pool.map(partial(_taken, part, rows[ranks]), names)
            batch = searchable(part.kind, pa.record_batch(list(columns), names))
            hits |= zip(ranks.tolist(), map(as_hit, json_rows(batch)), strict=True)
        return [hits[rank] for rank in range(len(hits))]

    def _latest_parts(self) -> list[Part]:
        with self._lock:
            parts = {}
            for kind, table in self._corpus.searched_tables().items():
                table.refresh()
                for file in table.file_sizes():
                    parts[file] = self._parts.get(file) or parts_of(
                        kind, table, file, self._columns
                    )
            self._columns.keep_only(set(parts))
            self._parts = parts
        return [part for groups in parts.values() for part in groups]


def _taken(part: Part, rows: Longs, name: str) -> pa.Array:
    return part[name].take(rows)


def _best(query: Query, part: Part, rows: Longs) -> pa.Table:
    """One more than a page, which shows whether there is another."""
    times = part["created_at"].take(rows).cast(pa.int64()).fill_null(UNDATED).to_numpy()
    if start := query.start:
        is_later = times < start[0]
        if (is_tied := times == start[0]).any():
            is_later[is_tied] = flags(pc.greater(part["id"].take(rows[is_tied]), start[1]))
        rows, times = rows[is_later], times[is_later]
    if len(rows) > query.limit:
        is_recent = times >= np.partition(times, -query.limit - 1)[-query.limit - 1]
        rows, times = rows[is_recent], times[is_recent]
    places = pa.table([times, part["id"].take(rows), rows], _PLACES)
    return places.take(pc.select_k_unstable(places, query.limit + 1, _ORDER)) if places else places


def _facets(part: Part, rows: Longs) -> dict[str, Counter[str]]:
    stored = [name for name in FACETS if name in COLUMNS[part.kind]]
    facets = {name: Counter[str]() for name in FACETS} | {
        "kind": Counter({str(part.kind): len(rows)})
    }
    return facets | {name: counted(part[name].take(rows)) for name in stored}
