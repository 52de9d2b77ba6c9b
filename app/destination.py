"""Where a producer's posts go: through the steps into a corpus, or to Kafka."""

from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

import click
import pyarrow as pa
from click.core import ParameterSource

from ysyry.app import options
from ysyry.stream_processors.tally import Tally, by_reason


class ToCorpus:
    def __init__(
        self, location: str, mode: str, model: Path | None, wordlist: Path | None, is_live: bool
    ) -> None:
        from ysyry.storage.corpus import Corpus
        from ysyry.stream_processors.sink import Sink

        self._filter = options.language_filter(mode, model, wordlist)
        self._corpus = Corpus(location, create=True)
        self._sink = Sink(self._corpus, self._filter, is_live)
        self.tally = self._sink.tally
        self.identity = self._corpus.documents.identity

    def send(self, batches: Iterable[pa.Table]) -> None:
        from ysyry.stream_processors import embedded

        embedded.feed(batches, self._sink, self._filter)

    def close(self) -> None:
        """No daemon may be left to take what was deleted off the disk."""
        self._sink.log_activity()
        if self._corpus.removed:
            self._corpus.erase(waits_for_indexer=True)

    def as_json(self) -> dict[str, Any]:
        return self.tally.as_json()

    def summary(self) -> str:
        from ysyry.storage.news import news_stats

        if not self.tally.articles:
            return str(self.tally)
        with self._corpus.explaining_errors():
            stats = news_stats(self._corpus.shelf)
        return (
            f"{self.tally}\nthe corpus has {stats['article_pairs']} article pairs, "
            f"{stats['sentence_pairs']} sentence pairs, "
            f"and {stats['for_review']} articles for review"
        )


class ToKafka:
    def __init__(self, brokers: str) -> None:
        from ysyry.core.settings import KafkaSettings
        from ysyry.producers.publisher import Publisher

        settings = KafkaSettings.load(brokers=brokers)
        self._publisher = Publisher(settings)
        self.tally = Tally()
        self.identity = f"{sorted(settings.addresses)} {settings.topic}"

    def send(self, batches: Iterable[pa.Table]) -> None:
        tally = Tally()
        for posts in self._publisher.publish(batches):
            tally.read += len(posts)
            tally.reject(posts.filter(posts["reason"].is_valid()))
        self.tally.add(tally)

    def close(self) -> None:
        self._publisher.close()

    def as_json(self) -> dict[str, Any]:
        read, rejected = self.tally.read, self.tally.rejected.total()
        return {"read": read, "published": read - rejected, "rejected": rejected}

    def summary(self) -> str:
        published, rejected = self.as_json()["published"], by_reason(self.tally.rejected)
        return f"read {self.tally.read}, published {published}, rejected {rejected}"


Destination = ToCorpus | ToKafka


def open_destination(
    location: str,
    kafka: str | None,
    mode: str,
    model: Path | None,
    wordlist: Path | None,
    is_live: bool = True,
) -> Destination:
    """`send` returns once its posts are durable. `identity` tells one destination from another."""
    if not kafka:
        return ToCorpus(location, mode, model, wordlist, is_live)
    source_of = click.get_current_context().get_parameter_source
    given = {"mode": mode, "model": model, "wordlist": wordlist}
    # The settings may name them for the workers' sake.
    if any(
        value and source_of(name) is ParameterSource.COMMANDLINE for name, value in given.items()
    ):
        raise click.UsageError(
            "with --kafka, give --filter, --model and --wordlist to `ysyry worker`"
        )
    return ToKafka(kafka)


def counted(destination: Destination) -> Callable[[Iterable[pa.Table]], None]:
    """Its `send`, with the outcomes added to the metrics."""
    from ysyry.core import metrics

    def figures() -> dict[str, Any]:
        return destination.as_json() | {"reject_reasons": dict(destination.tally.rejected)}

    def send(batches: Iterable[pa.Table]) -> None:
        before = figures()
        try:
            destination.send(batches)
        finally:
            metrics.count_outcomes(figures(), before)

    return send


def state_path(folder: Path | None, name: str, destination: Destination | None) -> Path:
    """One for each destination, since a new corpus needs everything again."""
    from platformdirs import user_state_path

    if destination:
        name += f"-{sha256(destination.identity.encode()).hexdigest()[:16]}"
    return (folder or user_state_path("ysyry")) / f"{name}.sqlite"
