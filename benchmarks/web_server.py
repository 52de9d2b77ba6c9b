"""A web server on loopback, whose pages are set and whose requests are seen by its owner."""

import ssl
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self


class Answer(NamedTuple):
    body: str | bytes = ""
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()
    kind: str = "text/html; charset=utf-8"
    # The connection breaks after this many bytes.
    cut_at: int | None = None


class Asked(NamedTuple):
    path: str
    status: int
    time: float
    agent: str
    authorization: str | None


class WebServer:
    """`pages` maps a path to HTML, an Answer, or a function that gives one for a path."""

    def __init__(self, host: str = "127.0.0.1", tls: ssl.SSLContext | None = None) -> None:
        self.pages: dict[str, str | Answer | Callable[[str], str | Answer]] = {}
        self.asked: list[Asked] = []
        self.sends_etags = True
        respond = self._respond

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                with suppress(ConnectionError):
                    respond(self)

            def log_message(self, *_: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.name = f"{host}:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.name}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def take_paths(self) -> list[str]:
        """Those asked for since the last call."""
        asked, self.asked = self.asked, []
        return [request.path for request in asked]

    def _respond(self, request: BaseHTTPRequestHandler) -> None:
        page = self.pages.get(request.path)
        if page is None and callable(handler := self.pages.get(request.path.partition("?")[0])):
            page = handler
        page = page(request.path) if callable(page) else page
        answer = Answer(page) if isinstance(page, str) else page or Answer("Not found", 404)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        status, headers = answer.status, {"Content-Type": answer.kind, **dict(answer.headers)}
        if self.sends_etags and status == 200:
            headers["ETag"] = f'"{zlib.crc32(body)}"'
            if request.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        sent = (request.headers[name] for name in ("User-Agent", "Authorization"))
        self.asked.append(Asked(request.path, status, time.time(), *sent))
        request.send_response(status)
        if "Transfer-Encoding" not in headers:
            headers["Content-Length"] = str(len(body))
        for name, value in headers.items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(body[: answer.cut_at])
        request.close_connection = answer.cut_at is not None
