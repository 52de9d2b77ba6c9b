"""Runs a turn of some crawls in a child process, and hands on their records as they come."""

import multiprocessing
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from ysyry.core import health, logs
from ysyry.core.errors import YsyryError
from ysyry.producers.delivery import Deliver
from ysyry.producers.json_records import read_records
from ysyry.producers.options import NO_COLUMN, ReadOptions
from ysyry.producers.posts import PostMaker
from ysyry.producers.web.engine import Task, run_tasks
from ysyry.producers.web.state import Parcel, State

_DELIVERY_SECONDS = 2.0
_DELIVERY_BYTES = 16 * 2**20
_POLL_SECONDS = 0.1
_START_SECONDS = 30


def run_turn(
    tasks: Sequence[Task], path: Path, deliver: Deliver, stop: threading.Event, contact: str | None
) -> Iterator[Any]:
    """Yields the tasks' results. `deliver` returns once its records are durable."""
    context = multiprocessing.get_context("spawn")
    results, sender = context.Pipe(duplex=False)
    # The child counts in this while its event loop turns. Each download has its own time limit.
    pulse, counted = context.RawValue("L"), 0
    arguments = tasks, str(path), contact, sender, pulse, logs.is_json()
    child = context.Process(target=run_tasks, args=arguments, daemon=True)
    with closing(State(path)) as state:
        child.start()
        sender.close()
        health.beat("collector", rest=_START_SECONDS)
        try:
            waiting, delivered_at = len(tasks), time.monotonic()
            while waiting and not stop.is_set():
                if pulse.value != counted:
                    counted = pulse.value
                    health.beat("collector", rest=1)
                if results.poll(_POLL_SECONDS):
                    if isinstance(result := results.recv(), Exception):
                        raise YsyryError(f"the crawl failed: {result}")
                    waiting -= 1
                    yield result
                elif time.monotonic() - delivered_at > _DELIVERY_SECONDS:
                    _empty_outbox(state, deliver, once=True)
                    delivered_at = time.monotonic()
        except EOFError as error:
            if not stop.is_set():
                raise YsyryError("the crawler's process died; running again resumes") from error
        finally:
            child.kill()
            child.join()
            results.close()
        _empty_outbox(state, deliver, once=False)


def _empty_outbox(state: State, deliver: Deliver, once: bool) -> None:
    while parcels := state.parcels(_DELIVERY_BYTES):
        deliver(list(_posts(parcels)))
        state.delivered(parcels[-1])
        if once:
            return
        health.beat("collector")


def _posts(parcels: list[Parcel]) -> Iterator[pa.Table]:
    by_site = sorted(parcels, key=lambda parcel: parcel.site)
    for (site, zone), group in groupby(by_site, lambda parcel: (parcel.site, parcel.zone)):
        options = ReadOptions(site=site, timezone=zone) if zone else ReadOptions(site=NO_COLUMN)
        yield read_records(((p.number, p.record) for p in group), PostMaker(site, options))
