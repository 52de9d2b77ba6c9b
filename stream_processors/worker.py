"""The runner on Kafka: a Faust app. Any number of them share the topic's partitions.

Faust's usual ways to read a stream acknowledge a message even when its processing fails. So this
takes messages unacknowledged, writes them durably, commits their offsets, and ends the process on a
failure that retries do not mend. Whatever was not committed is then read again.
"""

import asyncio
import logging
import threading
from collections.abc import Sequence
from typing import Any, NoReturn

import faust
import tenacity

from ysyry.core import health, metrics
from ysyry.core.errors import CorpusError, YsyryError
from ysyry.core.records import coalesced
from ysyry.core.settings import KafkaSettings
from ysyry.langid.filter import LanguageFilter
from ysyry.producers import messages, topics
from ysyry.storage.corpus import Corpus
from ysyry.stream_processors.sink import Sink
from ysyry.stream_processors.steps import process
from ysyry.stream_processors.tally import Tally
from ysyry.stream_processors.transport import App
from ysyry.stream_processors.worker_health import Watch

# Each take is a commit of the corpus.
_TAKE_RUNS, _TAKE_SECONDS = 16, 0.2
_FETCH_MESSAGES = 16_384
_WRITE_PATIENCE_SECONDS = 60
_STOP_SECONDS = 20
# How long the partitions of a killed worker wait for another.
_SESSION_SECONDS = 10
_IDLE_SECONDS = 30

_log = logging.getLogger(__name__)


def run(
    settings: KafkaSettings, corpus: Corpus, language_filter: LanguageFilter, stop: threading.Event
) -> None:
    """Until `stop` is set."""
    topics.ensure_topic(settings)
    asyncio.run(_serve(settings, Sink(corpus, language_filter), language_filter, stop))


def store(batch: Sequence[messages.Message], sink: Sink, language_filter: LanguageFilter) -> None:
    """When this returns, every message is durable: stored, dropped or rejected."""
    patiently = tenacity.retry(
        retry=tenacity.retry_if_exception_type(CorpusError),
        wait=tenacity.wait_exponential(0.5, max=10),
        stop=tenacity.stop_after_delay(_WRITE_PATIENCE_SECONDS),
        before_sleep=_before_retry,
        reraise=True,
    )
    sink.tally = Tally()
    for posts in coalesced(messages.decode(batch)):
        sink.add(process(posts, language_filter))
        patiently(sink.flush_if_due)()
        _note_progress()
    patiently(sink.flush)()
    _note_progress()
    metrics.count_outcomes(figures := sink.tally.as_json())
    metrics.count_sources(sink.tally.sources)
    for reject in sink.tally.examples:
        _log.warning("rejected %s, position %s: %r", reject.origin, reject.position, reject.detail)
    if sink.tally.read:
        _log.info("%s", sink.tally, extra=figures)


def _before_retry(attempts: tenacity.RetryCallState) -> None:
    tenacity.before_sleep_log(_log, logging.WARNING)(attempts)
    _note_progress(attempts.outcome and attempts.outcome.exception(), attempts.upcoming_sleep)


def _note_progress(problem: object = None, rest: float = 0) -> None:
    health.report("corpus", problem)
    for part in ("worker", "consumer"):
        health.beat(part, rest)


async def _serve(
    settings: KafkaSettings, sink: Sink, language_filter: LanguageFilter, stop: threading.Event
) -> None:
    writing, timed = asyncio.Lock(), metrics.BATCH_SECONDS.labels(settings.topic)
    app = _app(settings)
    topic = app.topic(
        settings.topic, key_serializer="raw", value_serializer="raw", allow_empty=True
    )

    @app.agent(topic, name="posts", concurrency=1)  # type: ignore[untyped-decorator]
    async def posts(stream: Any) -> None:
        async for events in stream.noack_take(_TAKE_RUNS, within=_TAKE_SECONDS):
            try:
                batch = [m for event in events for m in app.consumer.messages_of(event)]
                async with writing:
                    health.beat("worker")
                    with timed.time():
                        await asyncio.to_thread(store, batch, sink, language_filter)
                    health.beat("worker", rest=_IDLE_SECONDS)
            except Exception as error:
                _abort(error)
            await app.consumer.commit_runs(events)
            for event in events:
                await stream.ack(event)

    Watch(app, settings).start()
    starting = asyncio.create_task(_start(app))
    _log.info("reading %s as a member of the group %s", settings.topic, settings.group)
    while not stop.is_set():
        await asyncio.to_thread(stop.wait, _IDLE_SECONDS)
        async with writing:
            await asyncio.to_thread(_keep_up, sink)
    # Faust would wait without end for a broker that is away.
    if (await asyncio.wait([asyncio.create_task(app.stop())], timeout=_STOP_SECONDS))[1]:
        _abort(YsyryError(f"could not leave the group within {_STOP_SECONDS} s"))
    starting.cancel()


def _keep_up(sink: Sink) -> None:
    """What is due by the clock must happen even if no message comes."""
    health.beat("worker")
    try:
        sink.flush()
        sink.log_activity()
        health.report("corpus")
    except CorpusError as error:
        _log.warning("%s", error)
        health.report("corpus", error)
    health.beat("worker", rest=_IDLE_SECONDS)


async def _start(app: Any) -> None:
    try:
        await app.start()
    except Exception as error:
        _abort(error)


def _app(settings: KafkaSettings) -> Any:
    tls = settings.tls_context() if settings.protocol.endswith("SSL") else None
    credentials: Any = tls
    if settings.protocol.startswith("SASL"):
        credentials = faust.SASLCredentials(
            username=settings.username,
            password=settings.secret,
            ssl_context=tls,
            mechanism=settings.sasl_mechanism,
        )
    return App(
        settings.group,
        broker=[f"kafka://{address}" for address in settings.addresses],
        broker_credentials=credentials,
        web_enabled=False,
        web_bind="127.0.0.1",
        topic_allow_declare=False,
        topic_disable_leader=True,
        consumer_auto_offset_reset="earliest",
        broker_session_timeout=_SESSION_SECONDS,
        broker_heartbeat_interval=_SESSION_SECONDS / 10,
        stream_buffer_maxsize=_TAKE_RUNS,
        broker_max_poll_records=_FETCH_MESSAGES,
        stream_recovery_delay=0.0,
    )


def _abort(error: Exception) -> NoReturn:
    """Not an exception, which Faust would catch, only to go on with the next messages."""
    health.abort(error, "Stopping; unacknowledged messages will be read again")
