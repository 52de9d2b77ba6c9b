"""Each daemon's health, readiness, metrics and log, at work and when it is really stuck."""

import os
import re
import signal
import socket
import sys
import threading
import time
from pathlib import Path

import pytest
import requests
from kafka import KafkaConsumer

from benchmarks.web_server import Answer
from deploy.servers import free_port
from tests import support
from tests.relay import Relay
from tests.services import XServer
from tests.support import GUARANI, SPANISH, ingest, jsonl, numbered_posts, stored, wait_for, write
from tests.watched import Watched, hanging
from ysyry.app.doctor import examine

# Faust goes on running its timers and its heartbeats, and fetches nothing.
DEAF_WORKER = """
import asyncio, faust.transport.consumer, ysyry.app.cli
async def never(*_): await asyncio.Event().wait()
faust.transport.consumer.Consumer._drain_messages = never
ysyry.app.cli.main()
"""
# Faust's loop is held up for good once there is a message, and with it its timers.
BLOCKED_WORKER = """
import threading, ysyry.app.cli, ysyry.stream_processors.transport as transport
transport.Consumer.messages_of = lambda *_: threading.Event().wait()
ysyry.app.cli.main()
"""


@pytest.fixture
def corpus(ysyry):
    """Made here, so that no daemon is taken for stuck while it compiles."""
    ingest(ysyry.corpus, numbered_posts(4), ysyry.folder)
    return ysyry.corpus


def test_a_worker_at_work_and_on_a_disk_that_hangs(ysyry, corpus, daemon, broker, group):
    worker = Watched(daemon, "worker", "--kafka", broker)
    feed = daemon("ingest", "--kafka", broker).process.stdin
    worker.await_ready()
    feed.write(f"{jsonl([*numbered_posts(10), {'text': SPANISH}])}{{broken\n".encode())
    feed.flush()
    wait_for(lambda: worker.metric("ysyry_records_total") == 12)
    for outcome, count in {"kept": 6, "duplicate": 4, "dropped": 1, "rejected": 1}.items():
        assert worker.metric("ysyry_records_total", outcome=outcome) == count
        assert sum(record.get(outcome, 0) for record in worker.records()) == count
    assert worker.metric("ysyry_records_total", reason="not_guarani") == 1
    assert worker.metric("ysyry_batch_seconds_count") >= 1
    wait_for(lambda: group.lag() == 0 == worker.metric("ysyry_kafka_lag_messages"))
    worker.assert_feeds_alerts("worker")
    findings = examine(str(corpus), broker, None, 20)
    assert any(f.detail.endswith("is at work; messages waiting: 0") for f in findings)

    with hanging(corpus):
        feed.write(jsonl(numbered_posts(50, 10)).encode())
        feed.flush()
        worker.await_stuck("worker")
        assert worker.metric("ysyry_kafka_lag_messages") == group.lag() > 0
        assert worker.daemon.process.wait(60) == 1
    assert "the worker is stuck" in worker.records()[-1]["message"]
    assert group.lag() > 0


def test_a_worker_that_fetches_nothing_is_stuck_only_if_messages_wait(
    corpus, daemon, broker, group, monkeypatch
):
    feed = daemon("ingest", "--kafka", broker).process.stdin
    monkeypatch.setattr(support, "COMMAND", [sys.executable, "-c", DEAF_WORKER])
    worker = Watched(daemon, "worker", "--kafka", broker)
    worker.await_ready()
    assert worker.problems("/healthz") == {}
    for first in (0, 100):
        waiting = group.lag()
        feed.write(jsonl(numbered_posts(100, first)).encode())
        feed.flush()
        wait_for(lambda: group.lag() > waiting)  # noqa: B023
    worker.await_stuck("consumer")
    assert list(worker.problems("/healthz")) == ["consumer"]


def test_a_worker_whose_faust_falls_silent_is_stuck(corpus, daemon, broker, group, monkeypatch):
    feed = daemon("ingest", "--kafka", broker).process.stdin
    monkeypatch.setattr(support, "COMMAND", [sys.executable, "-c", BLOCKED_WORKER])
    worker = Watched(daemon, "worker", "--kafka", broker, YSYRY_STALL_SECONDS="5")
    worker.await_ready()
    feed.write(jsonl(numbered_posts(1)).encode())
    feed.flush()
    worker.await_stuck("faust")
    assert group.lag() == 1


def test_a_fatal_group_error_ends_the_worker(daemon, broker, group):
    """Another program's consumer is in the group, and shares no assignor with Faust."""
    other = KafkaConsumer(
        group.settings.topic, bootstrap_servers=broker, group_id=group.settings.group
    )
    wait_for(lambda: other.poll(50) or group.assignments())
    worker = daemon("worker", "--kafka", broker)
    status = worker.process.wait(60)
    other.close()
    assert status == 1
    assert re.search("InconsistentGroupProtocol.*YSYRY_KAFKA_GROUP", worker.log())


def test_the_indexer_and_the_service_in_an_outage_at_work_and_stuck(corpus, daemon, opensearch):
    port = free_port()
    # The server's first index takes it a while.
    settings = {"YSYRY_STALL_SECONDS": "5", "YSYRY_ELASTICSEARCH": f"127.0.0.1:{port}"}
    service = Watched(daemon, "serve", "--port", 0, **settings)
    indexer = Watched(daemon, "indexer", **settings)
    wait_for(lambda: all("index" in w.problems("/readyz") for w in (indexer, service)))
    assert indexer.problems("/healthz") == service.problems("/healthz") == {}
    assert indexer.metric("ysyry_index_lag_seconds") > 0

    relay = Relay(port, opensearch)
    indexer.await_ready()
    assert indexer.metric("ysyry_index_changes_total", action="indexed") == 4
    wait_for(lambda: indexer.metric("ysyry_index_lag_seconds") < 1)
    indexer.assert_feeds_alerts("indexer")
    service.await_ready()
    url = re.search(r"serving on (http://[\d.:]+)", service.daemon.log())[1]
    for path in ("/search?q=reime", "/search?q=sy", "/no/such/page"):
        requests.get(url + path, timeout=30)
    wait_for(lambda: service.metric("ysyry_http_request_seconds_count") == 3)
    assert service.metric("ysyry_http_requests_total", route="/search", status="200") == 2
    assert service.metric("ysyry_http_requests_total", route="other", status="404") == 1
    service.assert_feeds_alerts("service")

    with hanging(corpus):
        indexer.await_stuck("indexer")
        assert indexer.metric("ysyry_index_lag_seconds") > 5
        service.await_stuck("corpus")
    for watched in (indexer, service):
        watched.await_ready()
        assert watched.daemon.stop() == 0
    relay.close()


def test_a_collector_failing_at_work_and_stuck(ysyry, corpus, daemon, web):
    token, x = "AAAA-secret-token", XServer(web())
    write(ysyry.folder / "words.csv", "reime,20\n")
    x.timeline.add(GUARANI[0], time.time() - 600, True)
    x.script = {1: Answer(status=429, headers=(("Retry-After", "1"),))}
    arrived, released = x.hang_at(3)
    command = ("collect", "x", "--url", x.url, "--wordlist", "words.csv", "--cap", 1)
    collector = Watched(daemon, *command, YSYRY_X_TOKEN=token, YSYRY_X_TOKN=token)
    wait_for(lambda: "429" in collector.problems("/readyz").get("sources", ""), pause=0.02)
    assert collector.metric("ysyry_source_up", source="x") == 0
    assert collector.metric("ysyry_source_last_success_timestamp_seconds") == 0
    assert collector.problems("/healthz") == {}

    assert arrived.wait(60)
    assert (
        collector.metric("ysyry_source_up") == collector.metric("ysyry_source_failures_total") == 1
    )
    assert time.time() - collector.metric("ysyry_source_last_success_timestamp_seconds") < 60
    assert collector.metric("ysyry_records_total", outcome="kept") == 1
    assert collector.metric("ysyry_source_records_total") == 1
    assert collector.metric("ysyry_spent_dollars") == pytest.approx(0.505)
    assert collector.metric("ysyry_affordable_posts") == 99
    collector.assert_feeds_alerts("collector")
    collector.await_stuck("collector")
    assert "did you mean YSYRY_X_TOKEN" in collector.records()[0]["message"]
    assert token not in collector.daemon.log()
    released.set()
    wait_for(lambda: not collector.problems("/healthz"))
    assert collector.daemon.stop() == 0


def test_a_crawl_whose_process_freezes(ysyry, corpus, daemon, web):
    site, arrived, released = web(), threading.Event(), threading.Event()
    site.pages["/"] = lambda _: arrived.set() or (released.wait(60) and "")
    write(ysyry.folder / "sites.toml", f'[diario]\nstart = "{site.url}/"')
    crawler = Watched(daemon, "collect", "news", "--config", "sites.toml")
    assert arrived.wait(60)
    assert crawler.problems("/readyz") == {}
    pid = crawler.daemon.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    [child] = [int(c) for c in children if b"spawn_main" in Path(f"/proc/{c}/cmdline").read_bytes()]
    os.kill(child, signal.SIGSTOP)
    try:
        crawler.await_stuck("collector")
    finally:
        os.kill(child, signal.SIGCONT)
        released.set()
    wait_for(lambda: crawler.metric("ysyry_source_up", source="diario") == 0)
    assert crawler.problems("/healthz") == {}
    assert crawler.daemon.stop() == 0


def test_a_port_in_use_or_mistyped(ysyry):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = ysyry("serve", "--monitor", taken.getsockname()[1], status=1)
    assert "its own --monitor port" in refused.stderr
    assert "HOST:PORT" in ysyry("serve", "--monitor", "localhost", status=2).stderr


def test_sigterm_stores_all_of_a_pipe_that_never_falls_quiet(ysyry, daemon):
    reader = daemon("ingest")
    pipe, sent = reader.process.stdin, 0

    def trickle():
        nonlocal sent
        pipe.write(jsonl(numbered_posts(1, sent)).encode())
        pipe.flush()
        sent += 1

    wait_for(lambda: trickle() or list(ysyry.corpus.glob("documents/*.parquet")), pause=0.02)
    trickle()
    assert reader.stop() == 1
    assert len(stored(ysyry.corpus)) == sent
    assert f"kept {sent}" in reader.log()
