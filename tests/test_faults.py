"""Processes and servers that fail, with real Kafka and a real search server."""

import json
import random
import signal
from collections import Counter
from contextlib import closing

import pyarrow as pa
import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition

from benchmarks.kafka_group import Group
from deploy import servers
from tests.conftest import QUICK_KAFKA, serving
from tests.pipeline import WORKER, Pipeline, dying_in, losing_an_event, setting, slowed
from tests.support import GUARANI, arrow, wait_for
from ysyry.core.records import POSTS, RECORD_BYTES
from ysyry.core.settings import KafkaSettings, SearchSettings
from ysyry.producers.topics import client_options, ensure_topic
from ysyry.storage.search_server import SearchServer

TRANSPORT = "ysyry.stream_processors.transport"
STORE = f"{WORKER}:store"
SMALL_MESSAGES = setting("ysyry.producers.messages:_USUAL_BYTES", 5000)
SMALL_RUNS = setting(f"{TRANSPORT}:_RUN_BYTES", 700)
EAGER_COMPACTION = setting("ysyry.storage.upkeep:_FILES_TO_COMPACT", 2)
# For each kind of victim: where it dies, how many calls it may outlive, and the longest wait.
DOOMS = {
    "producer": ("kafka:KafkaProducer.send", 10, 0.002),
    "worker": (STORE, 2, 0.25),
    "compaction": ("deltalake.table:TableOptimizer.compact", 0, 0.03, EAGER_COMPACTION),
    "indexer": ("ysyry.storage.index:SearchIndex._send", 2, 0.03),
    "advance": ("ysyry.storage.index:SearchIndex.advance", 1, 0.03),
}
KILLS = {"producer": 14, "worker": 14, "compaction": 8, "indexer": 9, "advance": 5}


@pytest.fixture
def pipeline(tmp_path, group, elasticsearch):
    with closing(Pipeline(tmp_path, group, elasticsearch)) as made:
        yield made


class Supervised:
    """Starts a process again whenever it ends, with the next doom if there is one left."""

    def __init__(self, start, dooms, deaths):
        self._start, self._dooms, self._deaths = start, dooms, deaths
        self._restart()

    def tend(self):
        if (status := self.process.poll()) is not None:
            assert status == -signal.SIGKILL, self.process.log()
            self._deaths[self._kind] += 1
            self._restart()

    def _restart(self):
        self._kind, *tampers = self._dooms.pop() if self._dooms else [None]
        self.process = self._start(*tampers)


@pytest.mark.timeout(600)
def test_fifty_kills_with_work_in_hand(pipeline, pytestconfig):
    chance, deaths = random.Random(pytestconfig.getoption("--hypothesis-seed") or 0), Counter()

    def dooms(*kinds):
        made = [
            (kind, dying_in(target, chance.randint(0, calls), chance.uniform(0, seconds)), *more)
            for kind in kinds
            for target, calls, seconds, *more in [DOOMS[kind]] * KILLS[kind]
        ]
        return chance.sample(made, len(made))

    for_workers, for_producers = dooms("worker", "compaction"), dooms("producer")
    daemons = [Supervised(pipeline.worker, for_workers, deaths) for _ in range(4)]
    daemons.append(Supervised(pipeline.indexer, dooms("indexer", "advance"), deaths))

    def tend():
        for daemon in daemons:
            daemon.tend()

    def carry_on():
        tend()
        pipeline.send(60)
        if for_producers and pipeline.group.assignments():
            path, (kind, doom) = pipeline.file(500), for_producers.pop()
            assert pipeline.producer(path, SMALL_MESSAGES, doom).wait() == -signal.SIGKILL
            deaths[kind] += 1
            assert pipeline.producer(path).wait() == 0
        return deaths == KILLS

    wait_for(carry_on, seconds=500, pause=0.3)
    assert deaths.total() == 50
    pipeline.check()


def test_workers_join_and_leave_with_messages_waiting(pipeline):
    # With a backlog, Faust throws its queue away at each change and reads it again.
    slow = slowed(STORE, 0.4), SMALL_RUNS
    workers = [pipeline.worker(*slow)]
    pipeline.indexer()
    for change in (1, 1, -1, 1, -1, -1):
        pipeline.send(max(2500 - pipeline.group.lag(), 10))
        wait_for(lambda: len(pipeline.group.assignments()) == len(workers))
        wait_for(lambda: "kept" in workers[-1].log())
        if change > 0:
            workers.append(pipeline.worker(*slow))
        else:
            (leaving := workers.pop(0)).send_signal(signal.SIGTERM)
            assert leaving.wait(60) == 0
    pipeline.worker()
    pipeline.check()


@pytest.mark.parametrize("where", ["folder", "object store"])
def test_two_workers_are_given_the_same_ids_at_once(request, pipeline, where):
    if where == "object store":
        pipeline.corpus = f"{request.getfixturevalue('bucket')}/corpus"
    workers = [pipeline.worker() for _ in range(2)]
    pipeline.indexer()
    wait_for(lambda: pipeline.group.assignments() == [3, 3])
    for _ in range(3):
        pipeline.send(200, copies=6)
        wait_for(lambda: pipeline.group.lag() == 0)
    pipeline.check()
    assert all("kept" in worker.log() for worker in workers)
    assert (pipeline.folder / "corpus").exists() == (where == "folder")


@pytest.mark.timeout(600)
def test_the_broker_and_the_search_server_are_killed_and_come_back(
    pipeline, kafka_server, elasticsearch_server
):
    pipeline.worker(slowed(STORE, 0.3))
    indexer = pipeline.indexer()
    pipeline.send(500)
    wait_for(pipeline.indexed)
    elasticsearch_server.kill()
    try:
        pipeline.send(500)
        # Ingestion does not wait for search.
        wait_for(lambda: pipeline.group.lag() == 0 and "does not answer" in indexer.log())
        producer = half_fed(pipeline)
        kafka_server.kill()
        finish(producer)
    finally:
        for server in (kafka_server, elasticsearch_server):
            server.kill()
            server.start()
        for server in (kafka_server, elasticsearch_server):
            server.wait_until_ready()
    assert producer.wait(200) == 0, producer.log()
    pipeline.check()


def half_fed(pipeline):
    """A producer that has begun to publish, and has more to come."""
    before = pipeline.published()
    producer = pipeline.producer("-", SMALL_MESSAGES)
    producer.rest = "\n".join(pipeline.lines(600)).encode()
    producer.stdin.write("".join(f"{line}\n" for line in pipeline.lines(600)).encode())
    producer.stdin.flush()
    wait_for(lambda: pipeline.published() > before, pause=0.01)
    return producer


def finish(producer):
    with producer.stdin:
        producer.stdin.write(producer.rest)


def test_the_search_server_answers_429(pipeline, own_names):
    """For a whole request when it is short of memory, and for each document when of disk."""
    server = SearchServer(SearchSettings.load(url=pipeline.search_url))

    def lack_memory(is_so):
        limit = {"network.breaker.inflight_requests.limit": "500b" if is_so else None}
        server.request("PUT", "/_cluster/settings", {"persistent": limit})

    def lack_disk(is_so):
        block = {"index.blocks.read_only_allow_delete": is_so}
        server.request("PUT", f"/{own_names}/_settings", block)

    pipeline.worker()
    indexer = pipeline.indexer()
    pipeline.send(100)
    pipeline.check()
    for lack, said in ((lack_memory, "answered 429"), (lack_disk, "TOO_MANY_REQUESTS")):
        lack(True)
        try:
            pipeline.send(100)
            wait_for(lambda said=said: said in indexer.log())
        finally:
            lack(False)
        pipeline.check()


def test_a_worker_that_was_frozen_wakes_to_find_its_partitions_gone(pipeline):
    frozen = pipeline.worker(slowed(STORE, 0.4))
    pipeline.indexer()
    pipeline.send(1500)
    wait_for(lambda: "kept" in frozen.log())
    frozen.send_signal(signal.SIGSTOP)
    other = pipeline.worker()
    pipeline.send(100)
    pipeline.check()
    frozen.send_signal(signal.SIGCONT)
    other.send_signal(signal.SIGTERM)
    pipeline.send(100)
    pipeline.check()


def test_poison_messages_are_rejected_with_their_offsets_and_stop_nothing(pipeline):
    good = arrow(pa.table({"tweet_id": [2**60], "Texto": [GUARANI[1]]}))
    for value in [
        *(b"{not json", b"\xff\xfe\x00", b"", None, b"[1, 2]", b"[" * 100_000),
        b'{"id": "no text"}',
        b'{"text": "a", "created_at": "01/02/2024"}',
        json.dumps({"text": "a" * RECORD_BYTES}).encode(),
        good[:-30],
        b"\xff\xff\xff\xff" + random.Random(0).randbytes(200),
        arrow(pa.table({"number": [1]})),
        arrow(pa.table({"text": pa.array([b"\xff"]).view(pa.string())})),
        arrow(pa.table({"text": pa.nulls(2**30)})),
        arrow(pa.Table.from_pylist([{"id": "a" * 600, "text": GUARANI[0]}], POSTS)),
    ]:
        pipeline.poison(value)
        pipeline.send(3)
    pipeline.worker()
    pipeline.indexer()
    pipeline.check()


def test_offsets_with_gaps(pipeline):
    """Transactions leave their markers among the messages, and retention removes the oldest."""
    settings = pipeline.group.settings
    options = client_options(settings)
    pipeline.indexer()
    with (
        closing(KafkaProducer(**options, transactional_id=settings.topic)) as producer,
        closing(KafkaAdminClient(**options)) as admin,
    ):
        producer.init_transactions()
        for is_marker_last in (False, True, False):
            for lines in (["{}"] * 5, pipeline.lines(3), pipeline.lines(3)):
                producer.begin_transaction()
                sent = [producer.send(settings.topic, x.encode(), partition=0) for x in lines]
                producer.commit_transaction()
                if lines[0] == "{}":
                    admin.delete_records(
                        {TopicPartition(settings.topic, 0): sent[-1].get().offset + 1}
                    )
            if not is_marker_last:
                pipeline.send(3)
            worker = pipeline.worker()
            pipeline.check()
            worker.send_signal(signal.SIGTERM)
            assert worker.wait(60) == 0


def test_a_committed_offset_beyond_the_end_hides_no_message(pipeline):
    """As when a broker comes back with less than it had."""
    settings = pipeline.group.settings
    ahead = {TopicPartition(settings.topic, 0): OffsetAndMetadata(1000, "", -1)}
    with closing(KafkaConsumer(**client_options(settings), group_id=settings.group)) as consumer:
        consumer.commit(ahead)
    pipeline.send(60)
    pipeline.worker()
    pipeline.indexer()
    pipeline.check()


def test_messages_that_faust_drops_are_not_committed(pipeline):
    pipeline.send(300)
    careless = pipeline.worker(SMALL_RUNS, losing_an_event(8))
    assert careless.wait(60) == 1
    assert "Faust skipped messages" in careless.log()
    pipeline.excuse(careless)
    pipeline.worker()
    pipeline.indexer()
    pipeline.check()


@pytest.mark.timeout(600)
def test_one_of_three_brokers_is_killed(tmp_path, elasticsearch):
    def start(port):
        return servers.kafka_cluster([port, servers.free_port(), servers.free_port()], QUICK_KAFKA)

    with serving(start) as brokers:
        settings = KafkaSettings.load(brokers=",".join(broker.address for broker in brokers))
        with closing(KafkaAdminClient(**client_options(settings))) as admin:
            wait_for(lambda: len(admin.describe_cluster()["brokers"]) == 3)
            ensure_topic(settings)
            [topic] = admin.describe_topics([settings.topic])
            assert [len(p["replica_nodes"]) for p in topic["partitions"]] == [3] * 6
            with (
                closing(Group(settings)) as group,
                closing(Pipeline(tmp_path, group, elasticsearch)) as pipeline,
            ):
                for _ in range(2):
                    pipeline.worker(slowed(STORE, 0.3))
                pipeline.indexer()
                wait_for(lambda: group.assignments() == [3, 3])
                # The worst one to lose: it leads two partitions, and coordinates the workers.
                [offsets] = admin.describe_topics(["__consumer_offsets"])
                producer = half_fed(pipeline)
                brokers[offsets["partitions"][0]["leader_id"]].kill()
                finish(producer)
                assert producer.wait(200) == 0, producer.log()
                pipeline.check()
