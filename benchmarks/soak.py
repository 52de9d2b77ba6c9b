"""A steady stream through Kafka, a worker and the index: `python -m benchmarks.soak`."""

import argparse
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice

import numpy as np
import pyarrow as pa

from benchmarks.ingest import worker
from benchmarks.processes import YSYRY, cpu_seconds, resident_megabytes, running
from benchmarks.stream import DATA, machine, mixed_posts
from deploy import servers
from ysyry.core.errors import ServiceError
from ysyry.core.records import POSTS, conform
from ysyry.core.settings import KafkaSettings, SearchSettings
from ysyry.producers.publisher import Publisher
from ysyry.storage.search.indexed import IndexSearcher
from ysyry.training.langid import read_sources

_RATE, _BATCHES_A_SECOND = 1000, 5
_IDLE_SECONDS = 60
# Sure to be kept, so that there is a post to wait for in every batch.
_PROBE = "Ko'ẽrõ jaháta ysyrýpe ñande sy ndive"


def publish(settings: KafkaSettings, seconds: float, sent: dict[str, float]) -> None:
    texts, size = cycle(mixed_posts(read_sources(DATA), 500_000, 0.03)), _RATE // _BATCHES_A_SECOND

    def batches() -> Iterator[pa.Table]:
        started = time.monotonic()
        for number in range(int(seconds * _BATCHES_A_SECOND)):
            due = started + number / _BATCHES_A_SECOND
            time.sleep(max(due - time.monotonic(), 0))
            ids = [f"{number}-{place}" for place in range(size)]
            sent[ids[0]] = due
            columns = {"id": ids, "text": [_PROBE, *islice(texts, size - 1)]}
            columns |= {name: ["soak"] * size for name in ("source", "origin")}
            yield conform({name: pa.array(values) for name, values in columns.items()}, POSTS)

    with closing(Publisher(settings)) as publisher:
        for _ in publisher.publish(batches()):
            pass


def watch(
    url: str, process: int, publisher: threading.Thread, sent: dict[str, float]
) -> tuple[list[float], list[float]]:
    """Each probe's seconds until a search found it, and the worker's memory over time."""
    searcher, delays, memory = IndexSearcher(SearchSettings.load(url=url)), [], []
    while publisher.is_alive() or sent:
        time.sleep(0.2)
        try:
            found = list(searcher.with_ids(list(sent)))
        except ServiceError:
            found = []
        delays += [time.monotonic() - sent.pop(hit["id"]) for hit in found]
        memory += [resident_megabytes(process)] * bool(delays)
        if time.monotonic() - min(list(sent.values()), default=np.inf) > 300:
            raise RuntimeError("a post has not become searchable")
    return delays, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    minutes = parser.parse_args().minutes
    with (
        tempfile.TemporaryDirectory() as corpus,
        servers.kafka(servers.free_port()) as broker,
        servers.opensearch(servers.free_port()) as address,
        worker(broker, corpus) as (group, process),
        running(YSYRY, "indexer", "--corpus", corpus, "--elasticsearch", address),
    ):
        sent: dict[str, float] = {}
        publisher = threading.Thread(target=publish, args=(group.settings, minutes * 60, sent))
        publisher.start()
        delays, memory = watch(address, process, publisher, sent)
        middle, slow, slowest = np.percentile(delays, [50, 99, 100])
        print(f"{machine()}; load {os.getloadavg()[2]:.1f}; {len(delays):,} probes")
        print(f"searchable after: median {middle:.1f} s, 99% {slow:.1f} s, all {slowest:.1f} s")
        sixths = ", ".join(f"{part.mean():.0f}" for part in np.array_split(np.array(memory), 6))
        print(f"the worker's MB, by sixths of the run: {sixths}; at most {max(memory):.0f}")
        before = cpu_seconds(process)
        time.sleep(_IDLE_SECONDS)
        print(f"idle: {(cpu_seconds(process) - before) / _IDLE_SECONDS:.1%} of a core")


if __name__ == "__main__":
    main()
