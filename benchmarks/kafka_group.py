"""Watches the workers' consumer group, for benchmarks and tests."""

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.errors import KafkaError

from ysyry.core.settings import KafkaSettings
from ysyry.producers.topics import client_options


class Group:
    def __init__(self, settings: KafkaSettings) -> None:
        self.settings = settings
        self._admin = KafkaAdminClient(**client_options(settings))
        self._consumer = KafkaConsumer(
            **client_options(settings), group_id=settings.group, enable_auto_commit=False
        )

    def lag(self) -> int:
        """Messages that no worker has yet committed."""
        partitions = [
            TopicPartition(self.settings.topic, n) for n in range(self.settings.partitions)
        ]
        ends = self._consumer.end_offsets(partitions)
        return sum(
            end - (self._consumer.committed(partition) or 0) for partition, end in ends.items()
        )

    def assignments(self) -> list[int]:
        """How many partitions each worker has; empty while the group is changing."""
        try:
            group = self._admin.describe_groups([self.settings.group])[self.settings.group]
        except KafkaError:
            return []
        if group["group_state"] != "Stable":
            return []
        return [
            sum(
                len(topic["partitions"])
                for topic in member["member_assignment"]["assigned_partitions"]
            )
            for member in group["members"]
        ]

    def close(self) -> None:
        self._consumer.close(autocommit=False)
        self._admin.close()
