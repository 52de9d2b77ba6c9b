"""A snapshot's documents and sentence pairs, in its order, each with its `split`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.arrays import Longs, flags, gathered
from ysyry.core.digests import digest
from ysyry.core.records import VISIBLE_SENTENCE_PAIRS, coalesced, columns_of, conform
from ysyry.storage.filters import Filters
from ysyry.storage.snapshots.masking import masked, masked_address
from ysyry.storage.snapshots.selection import (
    EXPORTED_DOCUMENTS,
    Exclusion,
    Options,
    Readable,
    passing,
    selected,
    split_of,
    words_of,
)
from ysyry.storage.snapshots.spill import Spill

REVIEWED = pa.schema([(name, pa.string()) for name in ("id", "text", "reviewed_label", "split")])
_SIDES = ("guarani", "spanish")


class Rows:
    """Take `documents` whole before `pairs`, which must not repeat them in another split."""

    def __init__(self, options: Options, work: Path) -> None:
        self.left_out = {"documents": Counter[str](), "sentence_pairs": Counter[str]()}
        self._options, self._work = options, work
        self._exclusion = Exclusion([text for texts in options.excluded.values() for text in texts])
        self._document_words: list[Longs] = []

    def documents(self, table: Readable) -> Iterator[pa.Table]:
        left_out = self.left_out["documents"]
        chosen = selected(table, "document", self._options, left_out)
        spill = Spill(self._work / "documents", (self._document(r, left_out) for r in chosen))
        for rows in spill.sorted(["text", "created_at", "id"]):
            texts = rows["text"].combine_chunks()
            is_first = np.concatenate([[True], flags(pc.not_equal(texts[1:], texts[:-1]))])
            rows = passing(rows, {"duplicate": is_first}, left_out)
            self._document_words.append(np.unique(rows["order"].to_numpy()))
            yield self._as_shared(rows)

    def pairs(self, table: Readable, documents: Readable) -> Iterator[pa.Table]:
        """A sentence that comes in several splits stays in that of its document or first pair."""
        left_out = self.left_out["sentence_pairs"]
        articles = _article_words(table, documents)
        claims = []

        def placed() -> Iterator[pa.Table]:
            for rows in selected(table, "sentence_pair", self._options, left_out):
                rows = self._pair(rows, articles, left_out)
                claims.append(rows.select(["created_at", "id_digest", "split", "gn", "es"]))
                yield rows

        spill = Spill(self._work / "pairs", placed())
        if not claims:
            return
        ranked = pa.concat_tables(claims).sort_by(
            [("created_at", "ascending"), ("id_digest", "ascending")]
        )
        ids, splits, gn, es = (
            ranked[name].to_numpy() for name in ("id_digest", "split", "gn", "es")
        )
        is_repeat = np.ones(len(ids), np.bool_)
        is_repeat[np.unique(gn * 31 + es, return_index=True)[1]] = False
        is_leak = np.isin(gn, gathered(self._document_words)) & (split_of(gn) != splits)
        for side in (gn, es):
            standing = np.flatnonzero(~(is_leak | is_repeat))
            _, first, group = np.unique(side[standing], return_index=True, return_inverse=True)
            is_leak[standing] = splits[standing][first[group]] != splits[standing]
        refused = {
            "duplicate": pa.array(ids[is_repeat]),
            "in_another_split": pa.array(ids[is_leak]),
        }
        for rows in coalesced(spill.sorted(["guarani_id", "position", "id"]), 2**24):
            tests = {
                why: ~flags(pc.is_in(rows["id_digest"], gone)) for why, gone in refused.items()
            }
            yield passing(rows, tests, left_out)

    def reviewed(self, tables: Iterable[Readable]) -> pa.Table:
        """Of the chosen sources and dates, but of any label: those turned down teach the most."""
        asked = self._options.filters
        filters = Filters(asked.sources, since=asked.since, until=asked.until)
        parts = [EXPORTED_DOCUMENTS.empty_table().append_column("split", pa.array([], pa.int8()))]
        for table in tables:
            labels = table.scan(["reviewed_label"])
            if any(batch["reviewed_label"].null_count < len(batch) for batch in labels):
                for batch in table.scan(table.schema.names):
                    if len(rows := pa.table(batch).filter(pc.field("reviewed_label").is_valid())):
                        rows = rows.filter(filters.mask("document", rows, len(rows)))
                        rows = self._as_shared(self._document(rows, Counter()))
                        parts.append(rows.select(parts[0].schema.names))
        rows = pa.concat_tables(parts).select(REVIEWED.names).drop_null()
        rows = rows.group_by(REVIEWED.names).aggregate([])
        return rows.sort_by([(name, "ascending") for name in REVIEWED.names])

    def _document(self, rows: pa.Table, left_out: Counter[str]) -> pa.Table:
        text = pc.coalesce(rows["excerpt"], rows["text"]).combine_chunks()
        words = words_of(hidden := masked(text))
        order = digest(words)
        columns = columns_of(rows) | {
            "text": self._spelled(hidden if self._options.masks else text),
            "excerpt": rows["excerpt"].is_valid(),
        }
        if self._options.masks:
            columns["title"] = masked(rows["title"].combine_chunks())
            if (is_mastodon := flags(pc.starts_with(rows["id"], "mastodon:"))).any():
                for name in ("id", "url"):
                    columns[name] = pc.if_else(is_mastodon, masked_address(rows[name]), rows[name])
        placed = columns_of(conform(columns, EXPORTED_DOCUMENTS))
        rows = pa.table(placed | {"order": order, "split": split_of(order)})
        return passing(rows, {"excluded": ~self._exclusion.covers(words, order)}, left_out)

    def _pair(self, rows: pa.Table, articles: pa.Table, left_out: Counter[str]) -> pa.Table:
        columns = columns_of(conform(columns_of(rows), VISIBLE_SENTENCE_PAIRS))
        is_excluded = np.zeros(len(rows), np.bool_)
        for side, code in zip(_SIDES, ("gn", "es"), strict=True):
            words = words_of(hidden := masked(rows[side].combine_chunks()))
            columns |= {code: pa.array(digest(words))} | (
                {side: hidden} if self._options.masks else {}
            )
            is_excluded |= self._exclusion.covers(words, columns[code].to_numpy())
        columns["guarani"] = self._spelled(columns["guarani"])
        document = rows["guarani_id"]
        # With its article; failing that, with the other pairs of its file; or else by itself.
        order = pc.coalesce(
            articles["words"].take(pc.index_in(document, articles["id"])),
            pc.if_else(document.is_valid(), pa.array(digest(document)), columns["gn"]),
        ).to_numpy()
        columns |= {"id_digest": rows["id_digest"], "order": order, "split": split_of(order)}
        return passing(pa.table(columns), {"excluded": ~is_excluded}, left_out)

    def _spelled(self, texts: pa.Array) -> pa.Array:
        if not self._options.spelling:
            return texts
        from ysyry.spelling import restore_all

        return restore_all(texts, thorough=self._options.spelling == "thorough")

    def _as_shared(self, rows: pa.Table) -> pa.Table:
        """X allows its posts to be passed on only as ids."""
        if not self._options.shareable:
            return rows
        named = pc.is_in(pc.utf8_lower(rows["source"]), pa.array(["x", "twitter"]))
        is_x = pc.or_(named, pc.starts_with(rows["id"], "x:"))
        kept = ("id", "source", "licence", "label", "split", "order")
        hidden = {
            n: pc.if_else(is_x, None, c) for n, c in columns_of(rows).items() if n not in kept
        }
        return pa.table(columns_of(rows) | hidden)


def _article_words(pairs: Readable, documents: Readable) -> pa.Table:
    """The digest that gives each paired article its split, whether it is exported or not."""
    named = pairs.scan(["guarani_id", "spanish_id"]).read_all().drop_null()["guarani_id"].unique()
    parts = [pa.table({"id": named[:0], "words": pa.array([], pa.int64())})]
    batches = documents.scan(["id", "text", "excerpt"]) if len(named) else ()
    for rows in coalesced(map(pa.table, batches)):
        rows = rows.filter(pc.is_in(rows["id"], named))
        text = pc.coalesce(rows["excerpt"], rows["text"]).combine_chunks()
        parts.append(pa.table({"id": rows["id"], "words": digest(words_of(masked(text)))}))
    return pa.concat_tables(parts)
