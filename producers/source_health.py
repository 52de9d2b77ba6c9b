"""What a collector tells of its sources, for its metrics and its readiness."""

from ysyry.core import health, metrics
from ysyry.core.logs import masked

_problems: dict[str, str | None] = {}


def expect(source: str) -> None:
    """Its metrics exist from the start, so that a source that never answers shows in them."""
    for metric in (metrics.SOURCE_RECORDS, metrics.SOURCE_FAILURES, metrics.SOURCE_GAPS):
        metric.labels(masked(source))
    metrics.SOURCE_SUCCESS.labels(masked(source))
    _note(source, None)


def succeeded(source: str, records: int = 0) -> None:
    metrics.SOURCE_RECORDS.labels(masked(source)).inc(records)
    metrics.SOURCE_SUCCESS.labels(masked(source)).set_to_current_time()
    _note(source, None)


def failed(source: str, problem: object) -> None:
    metrics.SOURCE_FAILURES.labels(masked(source)).inc()
    _note(source, f"{source}: {problem}")


def missed(source: str) -> None:
    metrics.SOURCE_GAPS.labels(masked(source)).inc()


def _note(source: str, problem: str | None) -> None:
    """A collector is ready while any of its sources works."""
    _problems[source] = problem
    metrics.SOURCE_UP.labels(masked(source)).set(problem is None)
    told = list(filter(None, _problems.values()))
    health.report("sources", "; ".join(told) if len(told) == len(_problems) else None)
