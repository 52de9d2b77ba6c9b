"""The search index: an alias over one generation at a time, each knowing how far it has read."""

import logging
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import msgspec
import pyarrow as pa

from ysyry.core.errors import ServiceError, ServiceUnavailableError
from ysyry.core.keys import text_keys
from ysyry.core.records import json_rows
from ysyry.core.settings import SearchSettings
from ysyry.storage.index_template import LAYOUT_VERSION, template
from ysyry.storage.kinds import TEXTS, Kind, keys_of, searchable
from ysyry.storage.search_server import TRY_AGAIN, Json, SearchServer

_BULK_BYTES = 2**20
# The server gives each request one thread for a shard.
_BULKS_AT_ONCE = 4
_BULK_ATTEMPTS = 6
_BULK_RESULTS = "errors,items.*.status,items.*.error"
# For searches under way on the generation that is about to be dropped.
_GRACE_SECONDS = 2

_log = logging.getLogger(__name__)
_as_lines = msgspec.json.Encoder().encode_lines


class Generation(NamedTuple):
    """One physical index, and the version that it shows of each kind's table."""

    name: str
    corpus: str
    versions: dict[Kind, int]
    layout: int = LAYOUT_VERSION


class SearchIndex:
    def __init__(self, settings: SearchSettings) -> None:
        self.alias = settings.index
        self._server = SearchServer(settings)

    def current(self) -> Generation | None:
        found = self._server.request("GET", f"/{self.alias}/_mapping", accept=(404,))
        for name, index in found.items():
            if not name.startswith(f"{self.alias}--") or "corpus" not in index["mappings"].get(
                "_meta", {}
            ):
                raise ServiceError(
                    f"{self.alias!r} is an index that ysyry did not make; choose another name in "
                    "YSYRY_ELASTICSEARCH_INDEX"
                )
            state = index["mappings"]["_meta"]
            return Generation(name, state["corpus"], state.get("versions", {}), state["layout"])
        return None

    def create(self, corpus: str) -> Generation:
        """A new, empty generation. Searches do not see it until `publish`."""
        probe = {"tokenizer": "standard", "filter": ["asciifolding"], "text": "ã"}
        has_analyzers = bool(self._server.request("POST", "/_analyze", probe, accept=(400,)))
        if not has_analyzers:
            _log.warning(
                "this server lacks the analysis-common module, so `text` gets the standard "
                "analyzer; `ysyry search` is not affected"
            )
        self._server.request(
            "PUT", f"/_index_template/{self.alias}", template(self.alias, has_analyzers)
        )
        generation = Generation(f"{self.alias}--{time.time_ns()}", corpus, {})
        self._server.request(
            "PUT", f"/{generation.name}", {"aliases": {_write_alias(generation): {}}}
        )
        return generation

    def put(self, generation: Generation, kind: Kind, batch: pa.RecordBatch, version: int) -> None:
        rows = pa.table(searchable(kind, batch))
        rows = rows.append_column("exact_key", keys_of(kind, rows, exact=True))
        for side in TEXTS[kind] if kind == "sentence_pair" else ():
            rows = rows.append_column(f"{side}_search_key", text_keys(rows[side]))
            rows = rows.append_column(f"{side}_exact_key", text_keys(rows[side], exact=True))
        rows = rows.append_column("created_microseconds", rows["created_at"].cast(pa.int64()))
        operations = ([_action("index", row["id"], version), row] for row in json_rows(rows))
        self._bulk(generation, operations)

    def remove(self, generation: Generation, ids: list[str], version: int) -> None:
        self._bulk(generation, ([_action("delete", id_, version)] for id_ in ids))

    def advance(self, generation: Generation, versions: dict[Kind, int]) -> Generation:
        """Make the changes searchable, and record that the generation has reached `versions`."""
        state = {"corpus": generation.corpus, "versions": versions, "layout": generation.layout}
        for method, action, body in (
            ("POST", "_refresh", None),
            ("PUT", "_mapping", {"_meta": state}),
        ):
            if not self._server.request(method, f"/{generation.name}/{action}", body, (404,)):
                raise ServiceUnavailableError("another indexer has just replaced the index")
        return generation._replace(versions=versions)

    def expunge(self) -> None:
        """The server otherwise keeps deleted documents until it happens to merge their segment."""
        for action in ("_flush", "_forcemerge?only_expunge_deletes=true&wait_for_completion=false"):
            self._server.request("POST", f"/{self.alias}/{action}", accept=(404,))

    def publish(self, generation: Generation) -> None:
        """Point the alias here in one step, then drop older generations, abandoned ones too."""
        existing = self._server.request("GET", f"/{self.alias}--*/_alias")
        if any(
            name > generation.name and self.alias in index["aliases"]
            for name, index in existing.items()
        ):
            raise ServiceUnavailableError("another indexer has just published a newer index")
        older = [name for name in existing if name < generation.name]
        serving = [name for name in older if self.alias in existing[name]["aliases"]]
        actions = [{"remove": {"index": name, "alias": self.alias}} for name in serving]
        actions.append({"add": {"index": generation.name, "alias": self.alias}})
        self._server.request("POST", "/_aliases", {"actions": actions})
        if serving:
            time.sleep(_GRACE_SECONDS)
        for name in older:
            self._server.request("DELETE", f"/{name}", accept=(404,))

    def _bulk(self, generation: Generation, operations: Iterable[list[Json]]) -> None:
        """They are applied in no order, so each must have its own id."""
        with ThreadPoolExecutor(_BULKS_AT_ONCE) as pool:
            list(pool.map(partial(self._send, generation), _requests(operations)))

    def _send(self, generation: Generation, operations: list[bytes]) -> None:
        # Writing through an alias keeps a late request from bringing a dropped generation back.
        path = f"/{_write_alias(generation)}/_bulk?require_alias=true&filter_path={_BULK_RESULTS}"
        for attempt in range(_BULK_ATTEMPTS):
            answer = self._server.request("POST", path, b"".join(operations))
            if not answer["errors"]:
                return
            results = [result for item in answer["items"] for result in item.values()]
            # 409: the index already has a later version of that document.
            failed = [
                (o, r)
                for o, r in zip(operations, results, strict=True)
                if "error" in r and r["status"] != 409
            ]
            if not failed:
                return
            operations, worst = (
                [o for o, _ in failed],
                min((r for _, r in failed), key=lambda r: r["status"]),
            )
            if worst["status"] == 404:
                break
            if worst["status"] not in TRY_AGAIN:
                raise ServiceError(f"the index refused a document: {worst['error']}")
            time.sleep(0.1 * 2**attempt)
        raise ServiceUnavailableError(f"the index is not taking documents: {worst['error']}")


def _write_alias(generation: Generation) -> str:
    return f"{generation.name}-write"


def _requests(operations: Iterable[list[Json]]) -> Iterator[list[bytes]]:
    request, size = [], 0
    for lines in map(_as_lines, operations):
        request.append(lines)
        if (size := size + len(lines)) > _BULK_BYTES:
            yield request
            request, size = [], 0
    if request:
        yield request


def _action(verb: str, id_: str, version: int) -> Json:
    """Versioned by the corpus, so that a replay or a second indexer cannot move a document back."""
    return {verb: {"_id": id_, "version": version, "version_type": "external_gte"}}
