"""The corpus: Delta tables in a folder or an object store."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from deltalake.exceptions import DeltaError, TableNotFoundError

from ysyry.core.arrays import Longs, flags
from ysyry.core.digests import with_digests
from ysyry.core.errors import CorpusError, NoCorpusError
from ysyry.core.records import ARTICLES, REJECTS, columns_of, conform
from ysyry.core.settings import CorpusSettings
from ysyry.storage import near_misses, revisions
from ysyry.storage.authors import Authors
from ysyry.storage.forgetting import Forgetting
from ysyry.storage.kinds import Kind
from ysyry.storage.news import News, news_stats
from ysyry.storage.reviews import Reviews
from ysyry.storage.shelf import Shelf
from ysyry.storage.table import Fate, KeyedTable, Row

_CONFLICT = (
    " already has another text. If this is an edit, give it an edited_at; if the ids only number "
    "the rows of each file, pass --id-column none"
)
# For a running indexer to read a deletion from the change feed, before that is erased.
_INDEXER_SECONDS = 2

_log = logging.getLogger(__name__)


class Batch(NamedTuple):
    """Rows also carry their origin and position, in case one is rejected.

    An article has a document's columns too. The pairs are those that came already aligned.
    """

    documents: pa.Table
    near_misses: pa.Table
    articles: pa.Table
    pairs: pa.Table
    notices: pa.Table
    rejects: pa.Table


class Written(NamedTuple):
    """What became of the documents, articles and pairs given to `Corpus.write`."""

    kept: int
    duplicates: int
    deleted: int
    conflicts: pa.Table

    @classmethod
    def total(cls, *parts: "Written") -> "Written":
        kept, duplicates, deleted, conflicts = zip(*parts, strict=True)
        return cls(sum(kept), sum(duplicates), sum(deleted), pa.concat_tables(conflicts))


class Corpus:
    def __init__(self, location: str | Path, create: bool = False) -> None:
        self.location = str(location).rstrip("/") or "/"
        self.settings = CorpusSettings.load()
        root = self.location
        if "://" not in root:
            root = Path(root).expanduser().resolve().as_uri()
        self.shelf = Shelf(root)
        with self.explaining_errors():
            # Documents last: once that table exists, the corpus is whole.
            self.deletions, self.rejects, self.documents = (
                self.shelf.open(name, create) for name in ("deletions", "rejects", "documents")
            )
        self._authors = Authors(self.shelf, self.settings)
        self.forgetting = Forgetting(self.shelf, self._authors)
        self.reviews = Reviews(self.shelf)
        self._vacuumed_at = -float("inf")

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except TableNotFoundError as error:
            raise NoCorpusError(
                f"there is no corpus at {self.location}; `ysyry ingest` makes one, "
                "and --corpus names another"
            ) from error
        except (DeltaError, OSError, pa.ArrowInvalid) as error:
            raise CorpusError(f"the corpus at {self.location} failed: {error}") from error

    def news(self, create: bool = False) -> News | None:
        """None until some writer has stored an article."""
        return News.open(self.shelf, create)

    def write(self, batch: Batch) -> Written:
        """Durable on return, and harmless to repeat."""
        with self.explaining_errors():
            news = self.news(create=len(batch.articles) > 0)
            pairs = self.shelf.find("sentence_pairs", create=len(batch.pairs) > 0)
            before = {name: table.version for name, table in self.shelf.opened.items()}
            self.forgetting.record(batch.notices, [batch.documents["id"], batch.near_misses["id"]])
            written = [self._store_posts(self.documents, batch.documents)]
            if news:
                written.append(self._store_articles(news.articles, batch.articles))
            if pairs:
                written.append(
                    self.store(pairs, self.reviews.applied("sentence_pair", batch.pairs))
                )
            self._store_near_misses(batch.near_misses)
            total = Written.total(*written)
            rejects = self._authors.with_hashes(pa.concat_tables([batch.rejects, total.conflicts]))
            rejects = with_digests(rejects, ["origin", "position", "reason", "raw"], [])
            self.store(self.rejects, rejects)
            for name, table in self.shelf.opened.items():
                if table.version != before.get(name):
                    table.compact()
        return total

    def vacuum_if_due(self) -> bool:
        """Daemons call this even when they are idle, so that deleted text leaves the disk."""
        if time.monotonic() - self._vacuumed_at < self.settings.upkeep_seconds:
            return False
        self._vacuumed_at = time.monotonic()
        try:
            with self.explaining_errors():
                for table in self.shelf.existing():
                    table.vacuum(self.settings.retention_hours)
        except CorpusError as error:
            _log.warning("%s; deleted text stays on disk until some process can remove it", error)
        return True

    @property
    def removed(self) -> dict[str, int]:
        """How many rows this process has deleted from each table."""
        return {name: table.removed for name, table in self.shelf.opened.items() if table.removed}

    def erase(self, waits_for_indexer: bool = False) -> None:
        """Take whatever was deleted or replaced off the disk now."""
        time.sleep(_INDEXER_SECONDS * waits_for_indexer)
        with self.explaining_errors():
            for table in self.shelf.existing():
                table.erase()

    def searched_tables(self) -> dict[Kind, KeyedTable]:
        pairs = self.shelf.find("sentence_pairs")
        return {"document": self.documents, **({"sentence_pair": pairs} if pairs else {})}

    def stats(self) -> dict[str, Any]:
        with self.explaining_errors():
            labels, sources, categories = self.documents.count("label", "source", "category")
            [reasons] = self.rejects.count("reason")
            deletions = sum(len(batch) for batch in self.deletions.scan(["id_digest"]))
            [blocks] = table.count("scope") if (table := self.shelf.find("blocks")) else [{}]
            news = news_stats(self.shelf)
        return {
            "documents": sum(labels.values()),
            "labels": labels,
            "sources": sources,
            "categories": categories,
            **news,
            "rejects": sum(reasons.values()),
            "reject_reasons": reasons,
            "deletions": deletions,
            "forgotten": blocks,
            "format_version": self.documents.format_version,
        }

    def rejected(self) -> Iterator[Row]:
        with self.explaining_errors():
            for batch in self.rejects.scan(["origin", "position", "reason", "detail", "raw"]):
                yield from batch.to_pylist()

    def store(
        self,
        table: KeyedTable,
        rows: pa.Table,
        compared: list[str] | None = None,
        judge: Callable[[Row, Row], Fate] = lambda *_: Fate.DUPLICATE,
    ) -> Written:
        """Merge finished rows into a table, unless they are forgotten."""
        self.forgetting.catch_up()
        is_gone = self.forgetting.is_gone(rows)
        merged = table.merge(rows.filter(~is_gone), compared or [], judge)
        # Only an article knows the name of its site, by which it may have been forgotten. So its
        # document goes first: after a kill in between, nothing would lead to it.
        is_articles = table.schema == ARTICLES
        self.forgetting.apply(
            table, rows.filter(is_gone), self._remove_documents if is_articles else None
        )
        conflicts = _conflict_rejects(merged.conflicts)
        return Written(merged.written, merged.duplicates, int(is_gone.sum()), conflicts)

    def _store_posts(self, table: KeyedTable, rows: pa.Table) -> Written:
        rows = self._finished(rows)
        return self.store(table, rows, revisions.COMPARED, revisions.judge_document)

    def _store_near_misses(self, rows: pa.Table) -> None:
        if table := self.shelf.find("near_misses", create=len(rows) > 0):
            rows = self._finished(rows)
            is_gone = self.forgetting.is_gone(rows)
            if not is_gone.all():
                near_misses.sample(table, rows.filter(~is_gone))
            self.forgetting.apply(table, rows.filter(is_gone))

    def _finished(self, posts: pa.Table) -> pa.Table:
        rows = self.reviews.applied("document", self._authors.with_hashes(posts))
        return with_digests(rows, ["id"], ["text", "edited_at"])

    def _store_articles(self, table: KeyedTable, rows: pa.Table) -> Written:
        """The versions that win their ids are documents too, if they are Guaraní."""
        written = self._store_posts(table, rows)
        if len(rows):
            table.catch_up()
            versions = with_digests(rows, ["id"], ["text", "edited_at"])
            ids = versions["id_digest"].to_numpy()
            is_held = table.digests.find(ids).contents == versions["content_digest"].to_numpy()
            is_guarani = flags(pc.equal(rows["language"], "gn"))
            self._store_posts(self.documents, rows.filter(is_held & is_guarani))
            # Another writer may have forgotten the site since these were found to be held.
            is_blocked = self.forgetting.blocks.covers(rows)
            self._remove_documents(ids[(is_held & ~is_guarani) | is_blocked])
        return written

    def _remove_documents(self, ids: Longs) -> None:
        if len(ids):
            self.documents.delete(lambda: ids[self.documents.digests.find(ids).found])


def _conflict_rejects(rows: pa.Table) -> pa.Table:
    if not len(rows):
        return REJECTS.empty_table()
    explained = {
        "raw": rows["text"],
        "reason": pa.repeat("id_conflict", len(rows)),
        "detail": pc.binary_join_element_wise("the id ", rows["id"], _CONFLICT, ""),
    }
    return conform(columns_of(rows) | explained, REJECTS)
