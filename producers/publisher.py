"""Sends batches of posts to Kafka."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from kafka import KafkaProducer

from ysyry.core.digests import digest
from ysyry.core.settings import KafkaSettings
from ysyry.producers import messages, topics

# Bounds memory while the broker is slow or away.
_MESSAGES_IN_FLIGHT = 128


class Publisher:
    """Connects when it is first needed, and again after a failure."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._producer: Any = None

    def publish(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """Yields each batch as it is queued. At the end, the broker has acknowledged all."""
        try:
            with topics.explaining_errors(self._settings):
                yield from self._send(batches, self._producer or self._connect())
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._producer:
            self._producer.close(timeout=5)
            self._producer = None

    def _connect(self) -> Any:
        topics.ensure_topic(self._settings)
        self._producer = KafkaProducer(
            **topics.client_options(self._settings),
            acks="all",
            enable_idempotence=True,
            max_request_size=messages.MESSAGE_BYTES,
        )
        return self._producer

    def _send(self, batches: Iterable[pa.Table], producer: Any) -> Iterator[pa.Table]:
        topic = self._settings.topic
        partitions = len(producer.partitions_for(topic))
        in_flight: deque[Any] = deque()
        for posts in batches:
            # By id, so that the versions of one post stay in order and meet in one worker.
            targets = digest(pc.coalesce(posts["id"], posts["text"])) % partitions
            sent = messages.filled(posts)
            for partition in np.unique(targets).tolist():
                for value in messages.encode(sent.filter(targets == partition)):
                    in_flight.append(producer.send(topic, value, partition=partition))
                    if len(in_flight) > _MESSAGES_IN_FLIGHT:
                        in_flight.popleft().get()
            yield posts
        for future in in_flight:
            future.get()
