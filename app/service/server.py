"""Puts the service together and runs it."""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from ysyry.app.service import exploring, identifying, watching
from ysyry.app.service.guard import Guard
from ysyry.app.service.holdings import Holdings
from ysyry.core import health
from ysyry.core.errors import CorpusError, InputError, NoCorpusError, YsyryError
from ysyry.core.settings import TokenSettings
from ysyry.core.urls import is_loopback
from ysyry.langid import LanguageFilter, identify, tag
from ysyry.storage.corpus import Corpus
from ysyry.stream_processors.review import UnknownSubjectError

_PAGE = Path(__file__).with_name("page")
_UPKEEP_SECONDS = 600
# For the requests under way at a stop.
_GRACE_SECONDS = 20

_log = logging.getLogger(__name__)


def serve(
    host: str, port: int, holdings: Holdings, language_filter: LanguageFilter, stop: threading.Event
) -> None:
    """Until SIGTERM or Ctrl-C, which set `stop`."""
    secret = TokenSettings.load().token
    if not (secret or is_loopback(host)):
        raise YsyryError(
            f"to listen on {host}, which others can reach, set YSYRY_TOKEN to a secret of 16 "
            "characters or more"
        )
    app = Guard(_app(holdings, language_filter), secret.get_secret_value() if secret else None)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family, backlog=2048) as listener:
        # The first request should not be the one that loads the compiled code.
        identify(["Maitei"], language_filter.model)
        tag(["Maitei"])
        threading.Thread(target=_keep_up, args=[holdings], daemon=True).start()
        health.report("http", "starting")
        threading.Thread(target=watching.probe, args=[holdings, stop], daemon=True).start()
        shown = f"[{host}]" if ":" in host else host
        _log.info("serving on http://%s:%d", shown, listener.getsockname()[1])
        options = uvicorn.Config(
            watching.Counted(app),
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        # The server takes the signals over while it runs, and would miss one that came before.
        if not stop.is_set():
            uvicorn.Server(options).run([listener])


@asynccontextmanager
async def _beating(_: FastAPI) -> AsyncIterator[None]:
    beats = asyncio.create_task(watching.beat())
    yield
    beats.cancel()


def _app(holdings: Holdings, language_filter: LanguageFilter) -> FastAPI:
    # FastAPI's own pages load their scripts from another host.
    app = FastAPI(
        title="ysyry", version=version("ysyry"), docs_url=None, redoc_url=None, lifespan=_beating
    )
    app.include_router(identifying.router(language_filter.model))
    app.include_router(exploring.router(holdings, language_filter))
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.exception_handler(YsyryError)
    def explain(_: Request, error: YsyryError) -> JSONResponse:
        is_absent = isinstance(error, NoCorpusError | UnknownSubjectError)
        status = 404 if is_absent else 422 if isinstance(error, InputError) else 503
        return JSONResponse({"detail": _printable(error)}, status)

    @app.exception_handler(RequestValidationError)
    def refuse(_: Request, error: RequestValidationError) -> JSONResponse:
        """Without the input, which FastAPI would send back whole."""
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))[:200]}: {first['msg']}"
        return JSONResponse({"detail": _printable(problem)}, 422)

    return app


def _printable(problem: object) -> str:
    return str(problem).encode(errors="replace").decode()


def _keep_up(holdings: Holdings) -> None:
    while True:
        time.sleep(_UPKEEP_SECONDS)
        # The corpus may not have begun yet.
        with suppress(CorpusError):
            holdings.with_corpus(Corpus.vacuum_if_due)
