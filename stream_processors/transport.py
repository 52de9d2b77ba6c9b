"""Faust's Kafka transport, changed so that an event is a run of one partition's messages.

Faust spends over 100 µs on an event, whatever it holds. It also cannot tell a message that it has
dropped from a gap left by a transaction or by retention. A run accounts for its gaps, and names the
run before it. All that relies on the insides of Faust and aiokafka is in this file.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import faust
from faust.transport.drivers import aiokafka as driver
from faust.types.tuples import ConsumerMessage

from ysyry.core.errors import YsyryError
from ysyry.producers.messages import Message

# Faust's buffers count events, so this is what bounds their memory.
_RUN_BYTES = 2**20
# The broker gathers a trickle, which would otherwise cost a fetch and an event for each message.
_GATHER_BYTES, _GATHER_MS = 2**16, 300


@dataclass(frozen=True)
class Run:
    """All that a partition has before `end`, since the run that ended at `follows`.

    If that is None, since the offset that the group has committed.
    """

    follows: int | None
    end: int
    messages: list[Message]


class _Thread(driver.AIOKafkaConsumerThread):
    """Fetches and seeks both happen on this thread, so only here is their order known."""

    logger = driver.logger

    def __post_init__(self) -> None:
        super().__post_init__()
        self._starts: dict[Any, int] = {}
        self._ends: dict[Any, int] = {}

    def _create_consumer(self, loop: Any) -> Any:
        consumer = super()._create_consumer(loop)
        consumer._fetch_min_bytes, consumer._fetch_max_wait_ms = _GATHER_BYTES, _GATHER_MS
        return consumer

    async def rewind(self) -> None:
        """To the group's offsets. aiokafka's own way leaves a partition that has none where it is,
        past what was fetched and then thrown away."""
        consumer = self._ensure_consumer()
        for partition in consumer.assignment():
            offset = await consumer.committed(partition) or 0
            # The group may have changed again meanwhile.
            if partition in consumer.assignment():
                consumer.seek(partition, offset)
                self._starts[partition] = offset
                self._ends.pop(partition, None)

    async def _fetch_records(self, consumer: Any, *given: Any, **options: Any) -> Any:
        fetched = await super()._fetch_records(consumer, *given, **options)
        runs = {}
        for partition in consumer.assignment():
            state = consumer._subscription.subscription.assignment.state_value(partition)
            known = self._ends.get(partition, self._starts.get(partition, 0))
            # A transaction's end moves the position, and is no message.
            if partition in fetched or (state.has_valid_position and state.position > known):
                records, follows = fetched.get(partition, []), self._ends.get(partition)
                runs[partition] = list(_runs(_origin(partition), records, follows, state.position))
                self._ends[partition] = state.position
        return runs


def _origin(partition: Any) -> str:
    return f"{partition.topic}/{partition.partition}"


def _runs(origin: str, records: list[Any], follows: int | None, end: int) -> Iterator[Run]:
    messages: list[Message] = []
    size = 0
    for record in records:
        value = record.value or b""
        if (size := size + len(value)) > _RUN_BYTES and messages:
            yield Run(follows, record.offset, messages)
            follows, messages, size = record.offset, [], len(value)
        messages.append(Message(origin, record.offset, value))
    yield Run(follows, end, messages)


class Consumer(driver.Consumer):
    """An event's value is a `Run`. Only `commit_runs` moves the group's offsets: Faust's own
    acknowledgements just tell a rebalance that nothing is in hand."""

    logger = driver.logger
    _thread: _Thread

    def __post_init__(self) -> None:
        self._taken: dict[Any, int] = {}
        self._numbers = count()

    def messages_of(self, event: Any) -> list[Message]:
        """Refuses a run if Faust has dropped the one before it, which a commit would pass over."""
        partition, run = event.message.tp, event.message.value
        if run.follows not in (None, self._taken.get(partition)):
            place = _origin(partition)
            raise YsyryError(f"Faust skipped messages of {place} before offset {run.follows}")
        self._taken[partition] = run.end
        messages: list[Message] = run.messages
        return messages

    async def commit_runs(self, events: Sequence[Any]) -> None:
        """Call when their messages are durable. If the group has changed, they are read again."""
        ends = {event.message.tp: event.message.value.end for event in events}
        if ours := {partition: ends[partition] for partition in ends.keys() & self.assignment()}:
            await self._commit(ours)

    def group_error(self) -> Exception | None:
        """aiokafka keeps a fatal one for its caller and waits, but Faust never asks for it."""
        consumer = self._thread._consumer
        coordinator = consumer and consumer._coordinator
        error: Exception | None = coordinator and coordinator._pending_exception
        return error

    def on_buffer_full(self, tp: Any) -> None:
        """A full buffer holds fetching back by itself. Faust's pause would last a whole second."""

    async def perform_seek(self) -> None:
        await self._thread.call_thread(self._thread.rewind)

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: Any, record: Run) -> ConsumerMessage:
        """Faust drops an event whose offset has gone back, so it gets a serial number instead."""
        return ConsumerMessage(
            *(tp.topic, tp.partition, next(self._numbers), time.time(), 0),
            headers=None,
            key=None,
            value=record,  # type: ignore[arg-type]
            checksum=None,
            tp=tp,
            generation_id=self.app.consumer_generation_id,
        )

    async def _add_gap(self, tp: Any, offset_from: int, offset_to: int) -> None:
        """Serial numbers have gaps in each partition, which mean nothing."""

    def _new_offset(self, tp: Any) -> None:
        """Leaves Faust nothing to commit."""
        self._acked_index.pop(tp, None)
        self._acked.pop(tp, None)


class _Transport(driver.Transport):
    Consumer = Consumer


class App(faust.App):
    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """They are for Faust's tables, and all our state is in the corpus."""
