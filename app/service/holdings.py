"""What the service keeps open. The corpus is opened when first needed, since it may begin later."""

import threading
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from ysyry.core.settings import SearchSettings
from ysyry.storage import activity
from ysyry.storage.corpus import Corpus
from ysyry.storage.growth import growth
from ysyry.storage.index import SearchIndex
from ysyry.storage.search.frequencies import frequencies
from ysyry.storage.search.indexed import IndexSearcher
from ysyry.storage.search.query import Query, Searcher
from ysyry.storage.search.scanning import CorpusSearcher
from ysyry.storage.table import until_settled

_CACHE_BYTES = 512 * 2**20

_Result = TypeVar("_Result")


class Holdings:
    def __init__(self, location: str, url: str | None) -> None:
        self._location = location
        self._index = IndexSearcher(SearchSettings.load(url=url)) if url else None
        self._alias = SearchIndex(SearchSettings.load(url=url)) if url else None
        self._lock = threading.Lock()
        self._counted = lru_cache(64)(lambda _, *asked: frequencies(self._scanner, *asked))
        self._growth = lru_cache(1)(lambda _: growth(self._corpus))

    @property
    def searcher(self) -> Searcher:
        return self._index or self._scanner

    def with_corpus(self, use: Callable[[Corpus], _Result]) -> _Result:
        """A Corpus is for one thread at a time. Searches have their own, and do not wait."""
        with self._lock:
            return use(self._corpus)

    def check_corpus(self) -> None:
        def refresh(corpus: Corpus) -> None:
            with corpus.explaining_errors():
                corpus.documents.refresh()

        self.with_corpus(refresh)

    def check_index(self) -> None:
        if self._alias:
            self._alias.current()

    def frequencies(self, query: Query, folded: bool) -> dict[str, Any]:
        return self._counted(self._scanner.files(), query, folded)

    def stats(self) -> dict[str, Any]:
        @until_settled
        def gather(corpus: Corpus) -> dict[str, Any]:
            for table in corpus.shelf.existing():
                table.refresh()
            grown = {"growth": self._growth(corpus.documents.version)}
            return corpus.stats() | activity.summary(corpus) | grown

        return self.with_corpus(gather)

    @cached_property
    def _corpus(self) -> Corpus:
        return Corpus(self._location)

    @cached_property
    def _scanner(self) -> CorpusSearcher:
        return CorpusSearcher(Corpus(self._location), _CACHE_BYTES)
