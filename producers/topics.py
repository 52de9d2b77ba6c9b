"""Connects to Kafka with kafka-python, creates the topic of posts, and measures its lag."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import KafkaError, TopicAlreadyExistsError

from ysyry.core.errors import ServiceError
from ysyry.core.settings import KafkaSettings
from ysyry.producers.messages import MESSAGE_BYTES

ANSWER_SECONDS = 10
_MOST_REPLICAS = 3


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "bootstrap_servers": settings.addresses,
        "client_id": "ysyry",
        "bootstrap_timeout_ms": ANSWER_SECONDS * 1000,
        "security_protocol": settings.protocol,
        "ssl_context": settings.tls_context() if settings.protocol.endswith("SSL") else None,
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.username,
        "sasl_plain_password": settings.secret,
    }


@contextmanager
def explaining_errors(settings: KafkaSettings) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise ServiceError(
            f"Kafka at {settings.brokers} ({settings.protocol}) failed: {error}. "
            "Check the address, and the YSYRY_KAFKA_* settings for TLS and SASL"
        ) from error


def connect(settings: KafkaSettings, seconds: float = ANSWER_SECONDS) -> Any:
    """An admin client that waits only so long for each answer."""
    limits = dict.fromkeys(("bootstrap_timeout_ms", "request_timeout_ms"), int(seconds * 1000))
    return KafkaAdminClient(**client_options(settings) | limits)


def group_lag(admin: Any, settings: KafkaSettings) -> dict[int, int]:
    """How many messages of each partition the workers have yet to commit."""
    [topic] = admin.describe_topics([settings.topic])
    partitions = [TopicPartition(settings.topic, n) for n in range(len(topic["partitions"]))]
    committed = admin.list_group_offsets({settings.group: partitions})[settings.group]
    starts, ends = (
        admin.list_partition_offsets(dict.fromkeys(partitions, end))
        for end in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
    )
    done = {p: max(starts[p].offset, committed[p].offset if p in committed else 0) for p in ends}
    return {p.partition: max(ends[p].offset - done[p], 0) for p in partitions}


def ensure_topic(settings: KafkaSettings) -> None:
    """An existing topic is left as it is."""
    with (
        explaining_errors(settings),
        closing(KafkaAdminClient(**client_options(settings))) as admin,
    ):
        if settings.topic in admin.list_topics():
            return
        replicas = min(_MOST_REPLICAS, len(admin.describe_cluster()["brokers"]))
        topic = {
            "num_partitions": settings.partitions,
            "replication_factor": replicas,
            "configs": {
                "max.message.bytes": str(MESSAGE_BYTES),
                "min.insync.replicas": str(max(replicas - 1, 1)),
            },
        }
        with suppress(TopicAlreadyExistsError):
            admin.create_topics({settings.topic: topic}, wait_for_metadata=True)
