"""The search back end on Elasticsearch or OpenSearch."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from ysyry.core.dates import UNIX_EPOCH
from ysyry.core.errors import ServiceError
from ysyry.core.settings import SearchSettings
from ysyry.storage.filters import Condition
from ysyry.storage.kinds import Kind, as_hit
from ysyry.storage.search.query import (
    FACET_VALUES,
    FACETS,
    TURNED_DOWN,
    UNDATED,
    Hit,
    Page,
    Phrase,
    Query,
    cursor,
    ranked,
)
from ysyry.storage.search_server import Json, SearchServer

_IS_PAIR = {"term": {"kind": "sentence_pair"}}


class IndexSearcher:
    page_size = 1000

    def __init__(self, settings: SearchSettings) -> None:
        self._alias = settings.index
        self._server = SearchServer(settings)

    def page(self, query: Query, counts: bool = False) -> Page:
        body: Json = {
            "query": _query(query),
            "sort": [{"created_microseconds": {"order": "desc", "missing": UNDATED}}, "id"],
            "size": query.limit + 1,
            "track_total_hits": counts,
        }
        if query.start:
            body["search_after"] = list(query.start)
        if counts:
            body["aggs"] = {
                name: {"terms": {"field": name, "size": FACET_VALUES}} for name in FACETS
            }
        answer = self._search(body)
        found = answer["hits"]["hits"]
        following = cursor(*found[-2]["sort"]) if len(found) > query.limit > 0 else None
        page = Page([as_hit(hit["_source"]) for hit in found[: query.limit]], following)
        if not counts:
            return page
        facets = {
            name: ranked(
                {b["key"]: b["doc_count"] for b in answer["aggregations"][name]["buckets"]}
            )
            for name in FACETS
        }
        return page._replace(total=answer["hits"]["total"]["value"], facets=facets)

    def with_ids(self, ids: list[str]) -> Iterator[Hit]:
        for start in range(0, len(ids), self.page_size):
            query = {"ids": {"values": ids[start : start + self.page_size]}}
            answer = self._search({"query": query, "size": self.page_size})
            yield from (as_hit(hit["_source"]) for hit in answer["hits"]["hits"])

    def _search(self, body: Json) -> Json:
        path = f"/{self._alias}/_search?allow_partial_search_results=false"
        body = body | {"_source": {"excludes": ["*_key"]}}
        if not (answer := self._server.request("POST", path, body, accept=(404,))):
            raise ServiceError(
                f"{self._server.url} has no index {self._alias!r}; `ysyry indexer --once` builds it"
            )
        return answer


def _query(query: Query) -> Json:
    if not query.kinds:
        return {"match_none": {}}
    # With both kinds, no filter is of one kind alone.
    kind: Kind = query.kinds[0]
    required = [_phrase(phrase, query.exact) for phrase in query.phrases]
    required += map(_clause, query.filters.conditions(kind))
    refused: list[Json] = []
    if "other" not in query.filters.labels:
        refused.append({"terms": {"reviewed_label": TURNED_DOWN}})
    if len(query.kinds) == 1:
        (refused if kind == "document" else required).append(_IS_PAIR)
    return {"bool": {"filter": required, "must_not": refused}}


def _phrase(phrase: Phrase, exact: bool) -> Json:
    side = "" if phrase.side == "text" else f"{phrase.side}_"
    field = f"{side}exact_key" if exact else f"{side}search_key"
    return {"match_phrase": {field: phrase.exact_key if exact else phrase.key}}


def _clause(condition: Condition) -> Json:
    column, test, value = condition
    if test == "terms":
        return {"terms": {column: value}}
    if isinstance(value, datetime):
        column, value = "created_microseconds", (value - UNIX_EPOCH) // timedelta(microseconds=1)
    return {"range": {column: {test: value}}}
