"""What a search of the index finds, as the tables that a snapshot's rows are made from."""

import sys
from collections.abc import Iterable
from functools import partial
from itertools import islice

import pyarrow as pa

from ysyry.core.digests import digest
from ysyry.core.records import TIME, VISIBLE_DOCUMENTS, VISIBLE_SENTENCE_PAIRS, columns_of, conform
from ysyry.storage.search.indexed import IndexSearcher
from ysyry.storage.search.query import Hit, Query, all_hits


class Found:
    def __init__(self, hits: Iterable[Hit], schema: pa.Schema) -> None:
        # JSON has times as text.
        as_sent = pa.schema(f.with_type(pa.string()) if f.type == TIME else f for f in schema)
        parts, hits = [as_sent.empty_table()], iter(hits)
        while page := list(islice(hits, IndexSearcher.page_size)):
            parts.append(pa.Table.from_pylist(page, as_sent))
        rows = conform(columns_of(pa.concat_tables(parts)), schema).combine_chunks()
        self.rows = rows.append_column("id_digest", pa.array(digest(rows["id"])))
        self.schema = self.rows.schema

    def scan(self, columns: list[str]) -> pa.RecordBatchReader:
        return self.rows.select(columns).to_reader(2**16)


def found(searcher: IndexSearcher, query: str | None) -> tuple[Found, Found, Found]:
    """The documents, the sentence pairs, and the pairs' articles, which give them their split."""
    every = partial(Query, query, limit=sys.maxsize)
    documents = Found(all_hits(searcher, every(kind="document")), VISIBLE_DOCUMENTS)
    pairs = Found(all_hits(searcher, every(kind="sentence_pair")), VISIBLE_SENTENCE_PAIRS)
    articles = pairs.rows["guarani_id"].drop_null().unique().to_pylist()
    return documents, pairs, Found(searcher.with_ids(articles), VISIBLE_DOCUMENTS)
