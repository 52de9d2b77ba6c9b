"""The checks of the corpus, the broker and the index. Each only reads."""

import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from kafka.admin import ConfigResource
from kafka.errors import AuthorizationError

from ysyry.app.doctor.findings import Note, SetUp, is_writable, mended_by, nearest_existing
from ysyry.core.errors import CorpusError, NoCorpusError, ServiceUnavailableError
from ysyry.core.settings import CorpusSettings, KafkaSettings, SearchSettings
from ysyry.producers import topics
from ysyry.producers.messages import MESSAGE_BYTES
from ysyry.storage.authors import Authors
from ysyry.storage.corpus import Corpus
from ysyry.storage.index import SearchIndex
from ysyry.storage.search_server import SearchServer

_LEAST_FREE_BYTES = 2**30
_RUN_INDEXER = "Start `ysyry indexer`, or run it with --once"


def corpus(set_up: SetUp) -> Iterator[Note]:
    location, settings = set_up.corpus, CorpusSettings.load()
    is_local = "://" not in location
    advice = "its rights, or restore it from a backup" if is_local else "the store's credentials"
    with mended_by(f"Check the corpus's location and {advice}"):
        if opened := _open(set_up):
            with opened.explaining_errors():
                opened.shelf.existing()
                tables = opened.shelf.opened.items()
                counts = {name: sum(map(len, table.scan(["id_digest"]))) for name, table in tables}
    if opened and counts.get("secrets"):
        with mended_by("Mend `author_key`: with another key, forgetting would miss authors"):
            # The key is already stored, so hashing a name only compares the two.
            Authors(opened.shelf, settings).hashed(pa.chunked_array([["anyone"]]))
    if is_local and not is_writable(Path(location, "documents") if opened else Path(location)):
        remedy = "Give this user the right to write there, or set `corpus` to another folder"
        yield Note("warning" if opened else "failed", f"cannot write to {location}", remedy)
    elif opened:
        yield Note("ok", f"{location} has {counts['documents']:,} documents; its tables read")
    else:
        yield Note("ok", f"there is none at {location} yet; `ysyry ingest` or a worker makes it")
    if is_local:
        free = shutil.disk_usage(nearest_existing(Path(location))).free
        if free < _LEAST_FREE_BYTES:
            yield Note("warning", f"its disk has {free / 1e6:.0f} MB free", "Make room there")


def broker(set_up: SetUp) -> Iterator[Note]:
    if not set_up.brokers:
        yield Note("skipped", "none is set; producers write straight to the corpus")
        return
    settings = KafkaSettings.load(brokers=set_up.brokers)
    remedy = "Start Kafka, or correct [kafka] `brokers`, the login and `ca_file`"
    with mended_by(remedy), topics.explaining_errors(settings):
        try:
            admin = topics.connect(settings, set_up.seconds)
        except ValueError as error:
            raise ServiceUnavailableError(f"{settings.brokers} is not HOST:PORT") from error
        with closing(admin):
            yield from _topic(admin, settings)


def index(set_up: SetUp) -> Iterator[Note]:
    if not set_up.search_url:
        yield Note("skipped", "none is set; searches read the corpus")
        return
    settings = SearchSettings.load(url=set_up.search_url)
    server, alias = SearchServer(settings), settings.index
    with mended_by("Start the server, or correct [elasticsearch] `url`, `index` and the login"):
        generation = set_up.within_time(server.url, SearchIndex(settings).current)
        if generation is None:
            yield Note("warning", f"{server.url} answers, and has no {alias!r} yet", _RUN_INDEXER)
            return
        shards = set_up.within_time(server.url, lambda: server.request("GET", f"/{alias}/_count"))
    if shards["_shards"]["successful"] < shards["_shards"]["total"]:
        yield Note("failed", f"{alias!r} has lost shards", "Run `ysyry indexer --rebuild`")
        return
    found = f"{alias!r} at {server.url} has {shards['count']:,} records"
    try:
        opened = _open(set_up)
    except (CorpusError, ServiceUnavailableError):
        opened = None
    if opened is None:
        yield Note("ok", f"{found}; there is no corpus here to compare it with")
    elif generation.corpus != opened.documents.identity:
        remedy = "Run `ysyry indexer --rebuild`, or correct `corpus` or [elasticsearch] `index`"
        yield Note("failed", f"{found}, of another corpus", remedy)
    elif behind := sum(
        max(table.version - generation.versions.get(kind, -1), 0)
        for kind, table in opened.searched_tables().items()
    ):
        yield Note("warning", f"{found}; commits still to index: {behind:,}", _RUN_INDEXER)
    else:
        yield Note("ok", f"{found}, and is up to date")


def _open(set_up: SetUp) -> Corpus | None:
    location = set_up.corpus
    try:
        if "://" in location:
            return set_up.within_time(location, lambda: Corpus(location))
        # Whether a folder could be made there is a better finding than Delta's error.
        return Corpus(location) if Path(location).expanduser().is_dir() else None
    except NoCorpusError:
        return None


def _topic(admin: Any, settings: KafkaSettings) -> Iterator[Note]:
    name, place = settings.topic, f"{settings.brokers} ({settings.protocol})"
    if name not in admin.list_topics():
        yield Note("ok", f"{place} answers; the first worker or producer makes the topic {name}")
        return
    [topic] = admin.describe_topics([name])
    partitions = topic["partitions"]
    if leaderless := sum(partition["leader_id"] < 0 for partition in partitions):
        yield Note("failed", f"{leaderless} partitions have no leader", "Start the missing brokers")
        return
    yield Note("ok", f"{place} answers, and {name} has {len(partitions)} partitions")
    if any(len(part["isr_nodes"]) < len(part["replica_nodes"]) for part in partitions):
        yield Note("warning", "some replicas are out of step", "Start the missing brokers")
    # A login may be allowed to read the topic and not its configuration.
    with suppress(AuthorizationError):
        asked = ConfigResource("topic", name, ["max.message.bytes"])
        configs = admin.describe_configs([asked], config_filter="all")["topic"][name]
        limit = int(configs.get("max.message.bytes", {}).get("value", MESSAGE_BYTES))
        if limit < MESSAGE_BYTES:
            remedy = f"Set the topic's max.message.bytes to {MESSAGE_BYTES}"
            yield Note("warning", f"{name} refuses messages over {limit:,} bytes", remedy)
    # Asking for an unknown group's offsets can make the broker create its table of them.
    states = {group["group_id"]: group.get("group_state") for group in admin.list_groups()}
    lag = sum(topics.group_lag(admin, settings).values()) if settings.group in states else None
    waiting = "" if lag is None else f"; messages waiting: {lag:,}"
    if states.get(settings.group, "Empty") in ("Empty", "Dead"):
        problem = f"the group {settings.group} has no worker{waiting}"
        yield Note("warning", problem, "Start `ysyry worker`")
    else:
        yield Note("ok", f"the group {settings.group} is at work{waiting}")
