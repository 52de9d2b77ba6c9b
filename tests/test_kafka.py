"""The distributed path, on a real broker."""

import json
import random

import pyarrow as pa
import pytest
from kafka import KafkaProducer

from deploy.servers import free_port
from tests.support import (
    GUARANI,
    SPANISH,
    arrow,
    jsonl,
    numbered_posts,
    stored,
    versions,
    wait_for,
    write,
)
from ysyry.core.records import POSTS, RECORD_BYTES
from ysyry.producers import messages
from ysyry.producers.files import read_posts
from ysyry.producers.options import ReadOptions

pytestmark = pytest.mark.usefixtures("forked")


def send(group, values, **options):
    producer = KafkaProducer(
        bootstrap_servers=group.settings.brokers, max_request_size=10**7, **options
    )
    for value in values:
        producer.send(group.settings.topic, value, key=b"k", partition=0).get()
    producer.close()


def test_all_the_public_data_gives_the_same_corpus_on_both_paths(
    ysyry, daemon, data, broker, group, opensearch
):
    inputs = [data / "guarani", data / "other"]
    [embedded] = ysyry.json("ingest", *inputs, "--corpus", "embedded")
    workers = [daemon("worker", "--kafka", broker) for _ in range(2)]
    [published] = ysyry.json("ingest", *inputs, "--kafka", broker)
    wait_for(lambda: group.lag() == 0)

    assert embedded["read"] == published["published"] > 270_000
    assert embedded["kept"] > 30_000
    assert stored(ysyry.corpus) == stored(ysyry.folder / "embedded")

    before = versions(ysyry.corpus), versions(ysyry.folder / "embedded")
    ysyry("ingest", *inputs, "--corpus", "embedded")
    ysyry("ingest", *inputs, "--kafka", broker)
    wait_for(lambda: group.lag() == 0)
    assert (versions(ysyry.corpus), versions(ysyry.folder / "embedded")) == before
    assert [worker.stop() for worker in workers] == [0, 0]

    ysyry("indexer", "--once", "--elasticsearch", opensearch)
    answers = [
        ysyry.hits(word, "--limit", 10**6, *back_end)
        for word in ("mbae", "mba'e", "mba’e")
        for back_end in ([], ["--elasticsearch", opensearch])
    ]
    assert len(answers[0]) > 1000
    assert all(answer == answers[0] for answer in answers)


def test_archives_give_the_same_corpus_on_both_paths(
    ysyry, daemon, data, broker, group, monkeypatch
):
    monkeypatch.setenv("YSYRY_AUTHOR_KEY", "one key for both corpora")
    posts = [
        post | {"author": f"x:{n % 2}", "category": "B"}
        for n, post in enumerate(numbered_posts(20))
    ]
    mixed = [*posts, {"gn": GUARANI[0], "es": "Hola"}, {"user_delete": {"id": 1}}]
    inputs = [
        data / "api",
        *data.glob("parallel/flores.*"),
        write(ysyry.folder / "a.jsonl", jsonl(mixed)),
    ]
    worker = daemon("worker", "--kafka", broker)
    ysyry("ingest", *inputs, "--kafka", broker)
    ysyry("ingest", *inputs, "--corpus", "embedded")
    wait_for(lambda: group.lag() == 0)
    assert worker.stop() == 0
    for table, least in {
        "documents": 10,
        "sentence_pairs": 990,
        "deletions": 3,
        "blocks": 1,
    }.items():
        assert stored(ysyry.corpus, table) == stored(ysyry.folder / "embedded", table)
        assert len(stored(ysyry.corpus, table)) >= least
    assert ysyry.json("stats")[0]["drop_reasons"]["not_a_post"] == 143


def test_other_producers_may_compress_indent_and_name_their_columns(ysyry, daemon, broker, group):
    send(group, [arrow(pa.table({"tweet_id": [2**60], "Texto": [GUARANI[1]]}))])
    send(group, [arrow(pa.Table.from_pylist([{"id": "bare", "text": GUARANI[2]}], POSTS))])
    for codec in ("gzip", "lz4"):
        send(
            group,
            [json.dumps({"id": codec, "text": GUARANI[0] * 20}, indent=2).encode()],
            compression_type=codec,
        )
    daemon("worker", "--kafka", broker)
    wait_for(lambda: group.lag() == 0)
    assert [row["id"] for row in stored(ysyry.corpus)] == [str(2**60), "bare", "gzip", "lz4"]


def test_edits_deletions_rejects_and_long_texts_cross_kafka(ysyry, daemon, broker, group, tmp_path):
    noise = random.Random(0).randbytes(RECORD_BYTES // 2 - 100).hex()
    records = [
        *numbered_posts(20),
        {"id": "p1", "deleted": True},
        {"id": "p2", "text": GUARANI[0], "edited_at": "2025-01-01T00:00:00Z"},
        {"id": "p3", "text": GUARANI[0]},
        {
            "id": "long",
            "text": f"{GUARANI[0]} {noise}",
            "country": "PY",
            "date": "2025-07-01 22:30",
        },
        {"text": SPANISH},
    ]
    write(tmp_path / "a.jsonl", jsonl(records) + "{broken")
    ysyry("ingest", "a.jsonl", "--corpus", "embedded")
    assert "line 26" in ysyry("ingest", "a.jsonl", "--kafka", broker).stderr
    daemon("worker", "--kafka", broker)
    wait_for(lambda: group.lag() == 0)
    for table, rows in (("documents", 20), ("rejects", 2), ("deletions", 1)):
        assert stored(ysyry.corpus, table) == stored(tmp_path / "embedded", table)
        assert len(stored(ysyry.corpus, table)) == rows


@pytest.mark.parametrize("command", ["ingest", "worker"])
def test_a_broker_that_is_down(ysyry, command):
    address = f"127.0.0.1:{free_port()}"
    assert (
        f"Kafka at {address}"
        in ysyry(command, "--kafka", address, stdin=GUARANI[0], status=1).stderr
    )


def test_of_messages_checked_together_only_the_broken_one_is_rejected(tmp_path):
    [posts] = read_posts([write(tmp_path / "posts.jsonl", jsonl(numbered_posts(3)))], ReadOptions())
    posts = posts.set_column(posts.column_names.index("id"), "id", pa.array(["a", "", "c"]))
    sent = [messages.Message("t/0", n, *messages.encode(posts.slice(n, 1))) for n in range(3)]
    rows = pa.concat_tables(messages.decode(sent)).to_pylist()
    assert [row["id"] or row["reason"] for row in rows] == ["a", "bad_message", "c"]
    assert [len(table) for table in messages.decode(sent[::2])] == [2]


@pytest.mark.parametrize(
    "values",
    [
        [b'{"id": false, "text": "a"}', b'{"id": true, "text": "b"}'],
        [b'{"gn": "a", "es": "b"}', b'{"gn": "c"}'],
        [b'{"text": "a"}{"text": "b"}', b'{"text":', b'"c"}'],
        [b'{"text": "a"}\n{"text": "b"}', b""],
        [b'{"text": "a"}', b'{"text": "\xff"}'],
    ],
)
def test_records_read_together_are_read_as_each_alone(values):
    def read(numbered):
        tables = messages.decode(messages.Message("topic/0", *pair) for pair in numbered)
        return pa.concat_tables(tables).drop_columns("detail").to_pylist()

    # A space leaves a record to the parser that takes one at a time.
    alone = [row for offset, value in enumerate(values) for row in read([(offset, b" " + value)])]
    for row in alone:
        row["text"] = row["text"].removeprefix(" ")
    assert read(enumerate(values)) == alone
