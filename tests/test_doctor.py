"""`ysyry doctor`."""

import json
import os
import shutil
import socket
import time
from contextlib import closing
from unittest.mock import Mock

import pytest

from benchmarks.web_server import Answer
from deploy.servers import free_port
from tests.support import ingest, numbered_posts, write
from ysyry.app.doctor import examine, local
from ysyry.app.doctor.findings import SetUp
from ysyry.core import settings_file
from ysyry.core.settings import KafkaSettings, SearchSettings
from ysyry.producers import topics
from ysyry.storage.corpus import Corpus
from ysyry.storage.index import SearchIndex
from ysyry.storage.indexer import synchronise

PASSWORD = "a-long-password"


def found(corpus, check, kafka=None, url=None):
    """That check's findings, as one text."""
    findings = examine(str(corpus), kafka, url, 20)
    assert all(finding.remedy for finding in findings if finding.status in ("failed", "warning"))
    return " | ".join(f"{f.status}: {f.detail} {f.remedy}" for f in findings if f.check == check)


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_laptop_with_nothing_set_up_passes_and_is_left_as_it_was(ysyry):
    lines = [line.split()[:2] for line in ysyry("doctor").stdout.splitlines()]
    passed = {check for status, check in lines if status == "ok"}
    assert passed == {"settings", "corpus", "models", "state"}
    assert contents(ysyry.folder) == {}


def test_servers_that_are_down_or_silent_fail_quickly_with_no_secret(ysyry):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = f"""
            x_token = "{PASSWORD}\\nmore"
            model = "absent.npz"
            kafka.brokers = "127.0.0.1:{free_port()}"
            kafka.username = "ana"
            kafka.password = "{PASSWORD}"
            elasticsearch.url = "127.0.0.1:{silent.getsockname()[1]}"
        """
        write(ysyry.folder / "ysyry.toml", settings)
        started = time.monotonic()
        findings = ysyry.json("doctor", "--timeout", 0.5, status=1, YSYRY_CORPS="a")
    assert time.monotonic() - started < 20
    failed = {f["check"]: f for f in findings if f["status"] == "failed"}
    assert failed.keys() == {"settings", "broker", "index", "models", "credentials"}
    assert "did you mean YSYRY_CORPUS" in failed["settings"]["detail"]
    assert "within 0.5 s" in failed["index"]["detail"]
    assert all(finding["remedy"] for finding in failed.values())
    assert PASSWORD not in str(findings)


def test_a_corpus_that_is_whole_damaged_or_has_another_key(ysyry, monkeypatch):
    ingest(ysyry.corpus, [post | {"author": "ana"} for post in numbered_posts(4)], ysyry.folder)
    before = contents(ysyry.folder)
    assert "ok" in (whole := found(ysyry.corpus, "corpus"))
    assert "has 4 documents" in whole
    monkeypatch.setenv("YSYRY_AUTHOR_KEY", "sixteen characters")
    assert "failed: this corpus holds its own key" in found(ysyry.corpus, "corpus")
    assert contents(ysyry.folder) == before
    next(ysyry.corpus.glob("documents/*.parquet")).unlink()
    assert "restore it" in found(ysyry.corpus, "corpus")
    assert "failed: cannot write" in found(ysyry.folder / "posts.jsonl" / "corpus", "corpus")


@pytest.mark.parametrize(
    ("content", "check", "expected"),
    [
        ("corpse = 'a'", "settings", "did you mean 'corpus'"),
        ("log_format = 'xml'", "settings", "log_format: expected text or json"),
        ("monitor = 'here'", "settings", "monitor: expected a port"),
        ("filter = 'all'", "settings", "filter: expected both or model or wordlist"),
        ("erase_hours = 1", "settings", "failed"),
        ("wordlist = 'absent.csv'", "models", "Correct `wordlist`"),
        ("token = 'short'", "credentials", "token: Value should have at least 16"),
        ("mastodon_tokens = 'bare'", "credentials", "must be HOST=TOKEN"),
        (f"x_token = '{PASSWORD}'", "credentials", "warning: every user can read"),
        ("kafka.brokers = '127.0.0.1:port'", "broker", "failed"),
        ("elasticsearch.url = 'http://a:b@127.0.0.1:1'", "index", "not in its URL"),
    ],
)
def test_a_bad_setting(tmp_path, monkeypatch, content, check, expected):
    (path := write(tmp_path / "a.toml", content)).chmod(0o644)
    monkeypatch.setenv("YSYRY_SETTINGS", str(path))
    assert expected in found(tmp_path / "corpus", check)


def test_a_corpus_that_is_read_only_on_a_full_disk(ysyry, monkeypatch):
    ingest(ysyry.corpus, numbered_posts(4), ysyry.folder)
    # Root may write whatever a folder's mode says.
    monkeypatch.setattr(os, "access", lambda _, mode: not mode & os.W_OK)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: Mock(free=5e6))
    told = found(ysyry.corpus, "corpus")
    assert "warning: cannot write" in told
    assert "warning: its disk has 5 MB free" in told


@pytest.mark.parametrize(
    ("variable", "status"), [("YSYRY_STATE", "failed"), ("XDG_STATE_HOME", "warning")]
)
def test_a_state_folder_that_cannot_be_made(tmp_path, monkeypatch, variable, status):
    monkeypatch.delenv("YSYRY_STATE")
    monkeypatch.setenv(variable, str(write(tmp_path / "file", "") / "state"))
    assert found(tmp_path / "corpus", "state").startswith(f"{status}: collectors cannot write")


@pytest.mark.parametrize(
    ("protocol", "url", "warned"),
    [
        ("SASL_SSL", "https://search.example", []),
        ("SASL_PLAINTEXT", "http://127.0.0.1:9200", ["Kafka's"]),
        ("SASL_SSL", "search.example:9200", ["the index's"]),
    ],
)
def test_a_login_that_travels_unencrypted(monkeypatch, protocol, url, warned):
    monkeypatch.setenv("YSYRY_KAFKA_SECURITY_PROTOCOL", protocol)
    for server in ("KAFKA", "ELASTICSEARCH"):
        monkeypatch.setenv(f"YSYRY_{server}_USERNAME", "ana")
        monkeypatch.setenv(f"YSYRY_{server}_PASSWORD", PASSWORD)
    # This check alone, since the others would contact those servers.
    *warnings, last = local.credentials(SetUp(settings_file.current(), "", "a:9092", url, 1))
    assert [note.detail.removesuffix(" login travels unencrypted") for note in warnings] == warned
    assert (last.status, PASSWORD in last.detail) == ("ok", False)


@pytest.mark.parametrize(
    ("leader", "expected"),
    [(-1, "failed: 1 partitions have no leader"), (0, "warning: some replicas are out of step")],
)
def test_a_cluster_that_has_lost_a_broker(tmp_path, monkeypatch, own_names, leader, expected):
    partition = {"leader_id": leader, "replica_nodes": [0, 1], "isr_nodes": [0]}
    admin = Mock()
    admin.list_topics.return_value = [own_names]
    admin.describe_topics.return_value = [{"partitions": [partition]}]
    admin.describe_configs.return_value = {"topic": {own_names: {}}}
    admin.list_groups.return_value = []
    monkeypatch.setattr(topics, "connect", lambda *_: admin)
    assert expected in found(tmp_path / "corpus", "broker", "127.0.0.1:1")


@pytest.mark.parametrize(
    ("answering", "expected"), [(1, "has lost shards"), (2, "no corpus here to compare it with")]
)
def test_an_index_with_no_corpus(tmp_path, monkeypatch, web, own_names, answering, expected):
    count = {"count": 7, "_shards": {"total": 2, "successful": answering}}
    server = web()
    server.pages[f"/{own_names}/_count"] = Answer(json.dumps(count), kind="application/json")
    monkeypatch.setattr(SearchIndex, "current", Mock())
    assert expected in found(tmp_path / "corpus", "index", url=server.url)


def test_a_real_broker(ysyry, broker):
    settings = KafkaSettings.load(brokers=broker)
    assert "makes the topic" in found(ysyry.corpus, "broker", broker)
    with closing(topics.connect(settings)) as admin:
        assert settings.topic not in admin.list_topics()
        topic = {"num_partitions": 2, "replication_factor": 1}
        admin.create_topics({settings.topic: topic}, wait_for_metadata=True)
    told = found(ysyry.corpus, "broker", broker)
    for expected in ("has 2 partitions", "max.message.bytes", "Start `ysyry worker`"):
        assert expected in told


def test_a_real_index(ysyry, opensearch):
    def told():
        return found(ysyry.corpus, "index", url=opensearch)

    ingest(ysyry.corpus, numbered_posts(4), ysyry.folder)
    assert "warning" in told()
    synchronise(Corpus(ysyry.corpus), SearchIndex(SearchSettings.load(url=opensearch)))
    assert "has 4 records, and is up to date" in told()
    ingest(ysyry.corpus, numbered_posts(1, 4), ysyry.folder)
    assert "still to index: 1" in told()
    shutil.rmtree(ysyry.corpus)
    ingest(ysyry.corpus, numbered_posts(4), ysyry.folder)
    assert "of another corpus Run `ysyry indexer --rebuild`" in told()
