"""Every Prometheus metric. Each has labels, so that a daemon exports only those that it uses."""

from collections.abc import Mapping
from typing import Any

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

# Anyone who can write to the topic can invent sources, and each would be a series for ever.
_MOST_LABELS = 200

disable_created_metrics()  # type: ignore[no-untyped-call]

INFO = Gauge("ysyry_info", "Always 1.", ["daemon", "version"])
HEALTHY = Gauge("ysyry_healthy", "0 if the daemon is stuck.", ["daemon"])
READY = Gauge("ysyry_ready", "0 if the daemon cannot do its work now.", ["daemon"])

RECORDS = Counter("ysyry_records", "What became of the input.", ["outcome", "reason"])
SOURCE_RECORDS = Counter("ysyry_source_records", "Records read.", ["source"])
SOURCE_UP = Gauge("ysyry_source_up", "0 if the last attempt failed.", ["source"])
SOURCE_SUCCESS = Gauge(
    "ysyry_source_last_success_timestamp_seconds", "0 if none since the start.", ["source"]
)
SOURCE_FAILURES = Counter("ysyry_source_failures", "Attempts that failed.", ["source"])
SOURCE_GAPS = Counter("ysyry_source_gaps", "Stretches that can no longer be read.", ["source"])
SOURCE_LAG = Gauge("ysyry_source_lag_seconds", "The last event's age when read.", ["source"])
PAGE_FAILURES = Counter("ysyry_page_failures", "Pages that failed.", ["source", "reason"])
SPENT = Gauge("ysyry_spent_dollars", "In this month.", ["source"])
BUDGET_LEFT = Gauge("ysyry_affordable_posts", "Under this month's cap.", ["source"])

KAFKA_LAG = Gauge(
    "ysyry_kafka_lag_messages", "That the group has not committed.", ["topic", "group", "partition"]
)
BATCH_SECONDS = Histogram(
    "ysyry_batch_seconds",
    "To filter and store one batch of messages.",
    ["topic"],
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60),
)

INDEX_LAG = Gauge("ysyry_index_lag_seconds", "Since the index last equalled the corpus.", ["index"])
INDEX_CHANGES = Counter("ysyry_index_changes", "Records sent to the index.", ["kind", "action"])

REQUESTS = Counter("ysyry_http_requests", "Answered by the service.", ["route", "status"])
REQUEST_SECONDS = Histogram("ysyry_http_request_seconds", "To answer.", ["route"])

_seen: dict[Counter, set[str]] = {}


def count_outcomes(figures: Mapping[str, Any], before: Mapping[str, Any] | None = None) -> None:
    """`figures` are a tally's JSON, and `before` an earlier state of the same tally."""
    before = before or {}
    for outcome in ("kept", "duplicate", "published"):
        if outcome in figures:
            RECORDS.labels(outcome, "").inc(figures[outcome] - before.get(outcome, 0))
    for outcome, name in (("dropped", "drop_reasons"), ("rejected", "reject_reasons")):
        for reason, count in figures.get(name, {}).items():
            added = count - before.get(name, {}).get(reason, 0)
            RECORDS.labels(outcome, _bounded(RECORDS, reason)).inc(added)


def count_sources(sources: Mapping[str, int]) -> None:
    for source, count in sources.items():
        SOURCE_RECORDS.labels(_bounded(SOURCE_RECORDS, source)).inc(count)


def _bounded(metric: Counter, label: object) -> str:
    seen, text = _seen.setdefault(metric, set()), str(label or "")[:200]
    if len(seen) < _MOST_LABELS:
        seen.add(text)
    return text if text in seen else "other"
