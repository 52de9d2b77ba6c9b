"""The whole way from producers to the index, on real servers, for tests that break a part of it."""

import os
import pkgutil
import signal
import threading
import time
from collections import Counter
from functools import partial
from itertools import count

from kafka import KafkaProducer, TopicPartition

from tests.forks import Forked
from tests.support import GUARANI, SPANISH, jsonl, stored, wait_for, write
from ysyry.core.errors import ServiceError
from ysyry.core.settings import SearchSettings
from ysyry.producers.topics import client_options
from ysyry.storage.search.indexed import IndexSearcher
from ysyry.storage.search.query import Query, all_hits

WORKER = "ysyry.stream_processors.worker"


def _around(target, wrapper):
    """`target` is written `module:name`."""
    module, _, path = target.partition(":")
    *owners, name = path.split(".")
    owner = pkgutil.resolve_name(".".join([module, *owners]))
    setattr(owner, name, wrapper(getattr(owner, name)))


def _die_in(target, spared_calls, seconds):
    calls = count()

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def wrapper(function):
        def mortal(*arguments, **options):
            if next(calls) < spared_calls:
                return function(*arguments, **options)
            threading.Timer(seconds, die).start()
            try:
                function(*arguments, **options)
            finally:
                die()

        return mortal

    _around(target, wrapper)


def _slow_down(target, seconds):
    _around(target, lambda function: lambda *given: time.sleep(seconds) or function(*given))


def _lose_event(number):
    events = count()

    def wrapper(getmany):
        async def leaky(*arguments, **options):
            async for event in getmany(*arguments, **options):
                if next(events) != number:
                    yield event

        return leaky

    _around("faust.transport.consumer:Consumer.getmany", wrapper)


def _set(target, value):
    _around(target, lambda _: value)


def dying_in(target, spared_calls, seconds):
    """SIGKILL comes that long into a call, or at its end: so always with work in hand."""
    return partial(_die_in, target, spared_calls, seconds)


def slowed(target, seconds):
    return partial(_slow_down, target, seconds)


def losing_an_event(number):
    return partial(_lose_event, number)


def setting(target, value):
    return partial(_set, target, value)


class Pipeline:
    """Keeps account of what has been sent, so that `check` can say what must be stored."""

    def __init__(self, folder, group, search_url):
        self.folder, self.group, self.search_url = folder, group, search_url
        self.corpus = str(folder / "corpus")
        settings = group.settings
        self._partitions = [TopicPartition(settings.topic, n) for n in range(settings.partitions)]
        self._processes, self._numbers, self._producer = {}, count(), None
        self._excused = set()
        self._texts, self._deleted, self._rejects, self._last = {}, set(), set(), []

    def start(self, *arguments, tampers=()):
        log = self.folder / f"{arguments[0]}-{len(self._processes)}.log"
        log.touch()
        process = Forked(arguments, self.folder, dict(os.environ), log, tampers)
        process.log = log.read_text
        self._processes[log] = process
        return process

    def worker(self, *tampers):
        options = ("--kafka", self.group.settings.brokers, "--corpus", self.corpus)
        impatient = setting(f"{WORKER}:_SESSION_SECONDS", 3)
        return self.start("worker", *options, tampers=[impatient, *tampers])

    def indexer(self, *tampers):
        options = ("--elasticsearch", self.search_url, "--corpus", self.corpus)
        return self.start("indexer", *options, tampers=tampers)

    def producer(self, path, *tampers):
        return self.start("ingest", path, "--kafka", self.group.settings.brokers, tampers=tampers)

    def excuse(self, process):
        """For one that was meant to give up."""
        self._excused.add(process)

    def lines(self, size):
        """New posts, of which a tenth is Spanish; and an edit and a deletion of earlier ones."""
        posts = [
            {"id": f"p{n}", "text": f"{GUARANI[n % 4] if n % 10 else SPANISH} {n}"}
            for n in (next(self._numbers) for _ in range(size))
        ]
        guarani = [post for post in posts if not post["text"].startswith(SPANISH)]
        if self._last:
            edited, deleted = self._last
            guarani.append(edited | {"text": f"{GUARANI[0]} pyahu", "edited_at": "2025-01-01"})
            posts += [guarani[-1], {"id": deleted["id"], "deleted": True}]
            self._deleted.add(deleted["id"])
        self._texts |= {post["id"]: post["text"] for post in guarani}
        self._last = guarani[:2]
        return jsonl(posts).splitlines()

    def file(self, size):
        """For a producer, with one line that it must reject."""
        lines = [*self.lines(size), "{broken"]
        path = write(self.folder / f"{next(self._numbers)}.jsonl", "\n".join(lines))
        self._rejects.add((str(path), len(lines)))
        return path

    def send(self, size, copies=1):
        """A message a record, as another program would. Each copy goes to another partition."""
        lines, partitions = self.lines(size), self.group.settings.partitions
        for copy in range(copies):
            sent = [
                self._send(line.encode(), (number + copy * partitions // copies) % partitions)
                for number, line in enumerate(lines)
            ]
            for future in sent:
                future.get()

    def poison(self, value):
        place = self._send(value, 0).get()
        self._rejects.add((f"{place.topic}/0", place.offset))

    def _send(self, value, partition):
        if not self._producer:
            options = client_options(self.group.settings)
            self._producer = KafkaProducer(**options, acks="all", max_request_size=10**7)
        return self._producer.send(self.group.settings.topic, value, key=b"", partition=partition)

    def published(self):
        return sum(self.group._consumer.end_offsets(self._partitions).values())

    def indexed(self):
        searcher = IndexSearcher(SearchSettings.load(url=self.search_url))
        try:
            return sorted(
                (hit["id"], hit["text"]) for hit in all_hits(searcher, Query(limit=10**6))
            )
        except ServiceError:
            return None

    def check(self):
        """Every input is accounted for, nothing is lost or doubled, and index equals corpus."""
        self._wait_for(lambda: self.group.lag() == 0)
        expected = sorted(item for item in self._texts.items() if item[0] not in self._deleted)
        documents = [(row["id"], row["text"]) for row in stored(self.corpus)]
        lost, extra = Counter(expected) - Counter(documents), Counter(documents) - Counter(expected)
        assert (list(lost)[:9], list(extra)[:9]) == ([], []), (len(lost), len(extra))
        assert [row["id"] for row in stored(self.corpus, "deletions")] == sorted(self._deleted)
        rejects = [(row["origin"], row["position"]) for row in stored(self.corpus, "rejects")]
        assert sorted(rejects) == sorted(self._rejects)
        self._wait_for(lambda: self.indexed() == expected)

    def _wait_for(self, condition):
        def is_met():
            watched = set(self._processes.values()) - self._excused
            failed = [p.log() for p in watched if (p.poll() or 0) > 0]
            assert not failed, "a process gave up"
            return condition()

        wait_for(is_met, pause=0.25)

    def close(self):
        for log, process in self._processes.items():
            ended = process.poll()
            process.kill()
            process.wait()
            process.stdin.close()
            print(f"{log.name}, which ended with {ended}:\n{log.read_text()[-1500:]}")
        if self._producer:
            self._producer.close(timeout=1)
