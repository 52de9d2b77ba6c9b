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


def publish(batches: Iterable[pa.Table], settings: KafkaSettings) -> Iterator[pa.Table]:
    """Yields each batch as it is queued. Once exhausted, the broker has acknowledged them all."""
    topics.ensure_topic(settings)
    with topics.explaining_errors(settings):
        producer = KafkaProducer(
            **topics.client_options(settings),
            acks="all",
            enable_idempotence=True,
            max_request_size=messages.MESSAGE_BYTES,
        )
        try:
            partitions = len(producer.partitions_for(settings.topic))
            in_flight: deque[Any] = deque()
            for posts in batches:
                # By id, so that the versions of one post stay in order and meet in one worker.
                targets = digest(pc.coalesce(posts["id"], posts["text"])) % partitions
                for partition in np.unique(targets).tolist():
                    for value in messages.encode(posts.filter(targets == partition)):
                        in_flight.append(producer.send(settings.topic, value, partition=partition))
                        if len(in_flight) > _MESSAGES_IN_FLIGHT:
                            in_flight.popleft().get()
                yield posts
            for sent in in_flight:
                sent.get()
        finally:
            producer.close(timeout=5)
