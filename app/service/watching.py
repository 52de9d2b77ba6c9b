"""The service's health and metrics."""

import asyncio
import threading
import time

from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ysyry.app.service.holdings import Holdings
from ysyry.core import health, metrics
from ysyry.core.errors import NoCorpusError, YsyryError

_PROBE_SECONDS = 2


class Counted:
    """By route and not by path, which a client could vary without end."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status, started = 500, time.perf_counter()

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noted)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            metrics.REQUESTS.labels(route, status).inc()
            metrics.REQUEST_SECONDS.labels(route).observe(time.perf_counter() - started)


async def beat() -> None:
    """Takes a request's own way, through the event loop and a thread of its pool."""
    while True:
        await run_in_threadpool(health.beat, "service", 1)
        health.report("http")
        await asyncio.sleep(1)


def probe(holdings: Holdings, stop: threading.Event) -> None:
    """A corpus that has not begun is no problem: the identifier works, and search says so."""
    while not stop.is_set():
        for name, check in (("corpus", holdings.check_corpus), ("index", holdings.check_index)):
            try:
                check()
                health.report(name)
            except YsyryError as error:
                health.report(name, None if isinstance(error, NoCorpusError) else error)
            health.beat("corpus", rest=_PROBE_SECONDS)
        stop.wait(_PROBE_SECONDS)
