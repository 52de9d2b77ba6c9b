"""Runs crawls under Scrapy. Its reactor cannot start twice, so each turn has its own process."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess

from ysyry.core import logs
from ysyry.producers.http import user_agent
from ysyry.producers.web.addresses import PublicResolver
from ysyry.producers.web.fetcher import AGENT, Download
from ysyry.producers.web.state import State

_SITES_AT_ONCE = 16
_SETTINGS = {
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "ftp", "s3")),
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_WARNSIZE": 0,
    "TWISTED_DNS_RESOLVER": PublicResolver,
    # A proxy would resolve names itself, where private addresses cannot be refused.
    "HTTPPROXY_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "COOKIES_ENABLED": False,
    "DEFAULT_REQUEST_HEADERS": {
        "Accept": "text/html,application/xhtml+xml,application/xml,*/*;q=0.5"
    },
    "CONCURRENT_REQUESTS": _SITES_AT_ONCE,
    "LOG_INSTALL_ROOT_HANDLER": False,
    # The fetcher does these.
    "ROBOTSTXT_OBEY": False,
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "RETRY_ENABLED": False,
}

Task = Callable[[State, Download], Awaitable[Any]]


def run_tasks(
    tasks: Sequence[Task],
    path: str,
    contact: str | None,
    results: Connection,
    pulse: Any,
    logs_in_json: bool,
) -> None:
    """The child process. It sends each task's result, or its exception, as the task ends."""
    # Its parent decides when it stops, and it does not outlive its parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    logs.configure(logs_in_json)
    logs.log_everything()
    state = State(path)

    class Tasks(Spider):
        name = AGENT

        async def start(self) -> AsyncIterator[Any]:
            turns = asyncio.Semaphore(_SITES_AT_ONCE)

            async def run(task: Task) -> None:
                async with turns:
                    try:
                        results.send(await task(state, self.crawler.engine.download_async))
                    except Exception as error:
                        logging.getLogger(__name__).exception("a crawl failed")
                        results.send(RuntimeError(repr(error)))

            beats = asyncio.create_task(_beat(pulse))
            await asyncio.gather(*map(run, tasks))
            beats.cancel()
            return
            yield

    # Scrapy resets the levels as it starts, and logs a line meanwhile.
    logging.getLogger("scrapy.crawler").addFilter(lambda record: record.levelno > logging.DEBUG)
    process = AsyncCrawlerProcess(_SETTINGS | {"USER_AGENT": user_agent(contact)})
    # What fails reaches the user in the site's report.
    for library in ("scrapy", "trafilatura", "twisted"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    process.crawl(Tasks)
    process.start(install_signal_handlers=False)


async def _beat(pulse: Any) -> None:
    while True:
        pulse.value += 1
        await asyncio.sleep(1)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
