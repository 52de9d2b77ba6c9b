"""Posts a second through both paths, as whole commands: `python -m benchmarks.ingest`."""

import argparse
import csv
import gzip
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.kafka_group import Group
from benchmarks.processes import YSYRY, Cost, peak_megabytes, running, ysyry
from benchmarks.stream import DATA, cld2, machine, mixed_posts, seconds
from deploy import servers
from ysyry.core.settings import KafkaSettings
from ysyry.producers import messages
from ysyry.producers.files import read_posts
from ysyry.producers.options import ReadOptions
from ysyry.producers.topics import ensure_topic
from ysyry.training.langid import read_sources

_PEERS = (sys.executable, "-m", "benchmarks.pipelines")


def write_inputs(texts: list[str], folder: Path, first_id: int = 10**18) -> None:
    folder.mkdir()
    start = datetime(2026, 1, 1, tzinfo=UTC)
    records = [
        {
            "id": str(first_id + number),
            "text": text,
            "created_at": (start + timedelta(seconds=number)).isoformat(),
            "country": "PY" if number % 10 == 0 else None,
        }
        for number, text in enumerate(texts)
    ]
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
    (folder / "posts.jsonl").write_bytes(lines)
    (folder / "posts.jsonl.gz").write_bytes(gzip.compress(lines, 4))
    (folder / "posts.txt").write_text("\n".join(texts), "utf-8")
    pq.write_table(pa.Table.from_pylist(records), folder / "posts.parquet")
    with (folder / "posts.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)


def embedded(path: Path) -> Cost:
    with tempfile.TemporaryDirectory() as corpus:
        return ysyry("ingest", path, "--corpus", corpus)


def datatrove(shards: Path) -> float:
    with tempfile.TemporaryDirectory() as output:
        command = [*_PEERS, "datatrove", str(shards), output]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))


@contextmanager
def worker(broker: str, corpus: str, is_peer: bool = False) -> Iterator[tuple[Group, int]]:
    """One that has joined its group, and its process."""
    name = f"benchmark-{uuid.uuid4().hex}"
    os.environ.update(YSYRY_KAFKA_TOPIC=name, YSYRY_KAFKA_GROUP=name)
    settings = KafkaSettings.load(brokers=broker)
    ensure_topic(settings)
    ours = [YSYRY, "worker", "--kafka", broker, "--corpus", corpus]
    with (
        running(*[*_PEERS, "quix", broker, name, corpus] if is_peer else ours) as process,
        closing(Group(settings)) as group,
    ):
        while not group.assignments():
            time.sleep(0.1)
        yield group, process


def through_kafka(broker: str, publish: Callable[[KafkaSettings], None], is_peer: bool) -> Cost:
    """From the publisher's start until one running worker has committed the last offset."""
    with tempfile.TemporaryDirectory() as corpus, worker(broker, corpus, is_peer) as (group, pid):
        started = time.perf_counter()
        publish(group.settings)
        while group.lag():
            time.sleep(0.1)
        elapsed = time.perf_counter() - started
        if not any(Path(corpus).rglob("*.parquet")):
            raise RuntimeError("the worker stored nothing")
        return Cost(elapsed, peak_megabytes(pid))


def publish_file(path: Path, settings: KafkaSettings) -> None:
    ysyry("ingest", path, "--kafka", settings.brokers)


def publish_messages(values: list[bytes], settings: KafkaSettings) -> None:
    """With librdkafka, which Quix Streams brings, so that only the consumers differ."""
    from confluent_kafka import Producer

    queue = {"linger.ms": 20, "queue.buffering.max.messages": len(values)}
    producer = Producer({"bootstrap.servers": settings.brokers, **queue})
    for value in values:
        producer.produce(settings.topic, value)
    producer.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", metavar="REGEX", help="Of the rows' names.")
    options = parser.parse_args()
    count = options.posts

    def report(name: str, posts: int, run: Callable[[], Cost | float]) -> None:
        if not re.search(options.only, name):
            return
        # Writing the inputs out to the disk would take a share of the cores.
        os.sync()
        runs = [run() for _ in range(options.runs)]
        median = statistics.median(r.seconds if isinstance(r, Cost) else r for r in runs)
        peak = max(r.megabytes if isinstance(r, Cost) else 0 for r in runs)
        figures = f"{posts:,} | {median:.2f} | {posts / median:,.0f} | {round(peak) or ''}"
        print(f"| {name} | {figures} |", flush=True)

    sources = read_sources(options.data)
    texts = mixed_posts(sources, count, 0.03)
    print(f"{machine()}; median of {options.runs}\n")
    print("| Path | Posts | Seconds | Posts a second | MB |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        usual, small, guarani = (Path(scratch, name) for name in ("usual", "small", "guarani"))
        write_inputs(texts, usual)
        write_inputs(texts[:100], small)
        write_inputs(mixed_posts(sources, count // 4, 1.0), guarani)
        # The first run after an install compiles the kernels.
        embedded(small / "posts.jsonl")
        report("Bare CLD2 loop, texts in memory", count, partial(seconds, partial(cld2, texts)))
        for path in sorted(usual.iterdir()):
            report(f"Embedded, `{path.name}`", count, partial(embedded, path))
        report("Embedded, all Guaraní", count // 4, partial(embedded, guarani / "posts.jsonl"))
        report("Embedded, a small file", 100, partial(embedded, small / "posts.jsonl"))
        lines = (usual / "posts.jsonl").read_bytes().splitlines()
        (shards := Path(scratch, "shards")).mkdir()
        for number in range(2):
            (shards / f"{number}.jsonl").write_bytes(b"\n".join(lines[number::2]))
        report("datatrove with CLD2, two processes", count, partial(datatrove, shards))
        single = partial(publish_messages, lines)
        posts = read_posts([usual / "posts.jsonl"], ReadOptions())
        arrows = [value for batch in posts for value in messages.encode(batch)]
        arrays = [b"[%s]" % b",".join(lines[n : n + 1000]) for n in range(0, count, 1000)]
        with servers.kafka(servers.free_port()) as broker:
            for name, size, publish in (
                ("Kafka", count, partial(publish_file, usual / "posts.jsonl")),
                ("Kafka, all Guaraní", count // 4, partial(publish_file, guarani / "posts.jsonl")),
                ("Kafka, a JSON record a message", count, single),
                ("Quix Streams, a record a message", count, single),
                ("Kafka, about 1,000 a message", count, partial(publish_messages, arrows)),
                ("Quix Streams, 1,000 a message", count, partial(publish_messages, arrays)),
            ):
                report(name, size, partial(through_kafka, broker, publish, "Quix" in name))


if __name__ == "__main__":
    main()
