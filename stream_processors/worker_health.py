"""Watches a worker's Faust app, which can stay alive while it does nothing."""

import threading
import time
from contextlib import closing
from typing import Any

from ysyry.core import health, metrics
from ysyry.core.errors import YsyryError
from ysyry.core.settings import DaemonSettings, KafkaSettings
from ysyry.producers import topics

_PROBE_SECONDS = 5.0
_JOIN_SECONDS = 30


class Watch:
    """Beats for `faust` while its timers run, and for `consumer` while no message is neglected.

    The lag comes from the broker by a connection of its own, since Faust's figures stop with it.
    """

    def __init__(self, app: Any, settings: KafkaSettings) -> None:
        self._app, self._settings = app, settings
        self._consumer = app.consumer
        self._pause = min(_PROBE_SECONDS, DaemonSettings.load().stall_seconds / 4)
        self._assigned: set[int] | None = None
        self._is_holding = False
        app.timer(1.0, name="watch")(self._tick)

    def start(self) -> None:
        for dependency in ("kafka", "group"):
            health.report(dependency, "connecting")
        # Timers begin only once the group has been joined.
        for part in ("faust", "consumer"):
            health.beat(part, rest=_JOIN_SECONDS)
        for target in (self._await_crash, self._probe):
            threading.Thread(target=target, daemon=True).start()

    async def _tick(self, app: Any) -> None:
        health.beat("faust", rest=1)
        is_member = not app.rebalancing
        self._assigned = {tp.partition for tp in app.consumer.assignment()} if is_member else None
        self._is_holding = bool(app.consumer.unacked)
        health.report("group", None if is_member else "it is rebalancing")

    def _await_crash(self) -> None:
        while not self._app.crashed:
            if error := self._consumer.group_error():
                health.abort(
                    YsyryError(
                        f"the group {self._settings.group!r} failed: {error}. Check that only "
                        "ysyry's workers use it, and their rights, or set YSYRY_KAFKA_GROUP"
                    )
                )
            time.sleep(1)
        health.abort(YsyryError(f"Faust has stopped working: {self._app.crash_reason!r}"))

    def _probe(self) -> None:
        while True:
            try:
                with closing(topics.connect(self._settings)) as admin:
                    while True:
                        self._judge(topics.group_lag(admin, self._settings))
                        time.sleep(self._pause)
            # Sockets and the client's own loop have their errors too, and the probe must go on.
            except Exception as error:
                health.report("kafka", f"Kafka at {self._settings.brokers} failed: {error!r}")
                # A restart would not bring the broker back.
                health.beat("consumer", rest=topics.ANSWER_SECONDS * 3)
                time.sleep(self._pause)

    def _judge(self, lags: dict[int, int]) -> None:
        health.report("kafka")
        for partition, lag in lags.items():
            metrics.KAFKA_LAG.labels(self._settings.topic, self._settings.group, partition).set(lag)
        assigned = self._assigned
        if assigned is not None and not (self._is_holding or any(map(lags.get, assigned))):
            health.beat("consumer", rest=self._pause)
