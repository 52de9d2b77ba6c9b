"""Watches a daemon from threads of its own, which go on when the work is stuck."""

import json
import logging
import socket
import threading
import time
from http.server import ThreadingHTTPServer
from importlib.metadata import version
from socketserver import TCPServer
from typing import Any

from prometheus_client import MetricsHandler

from ysyry.core import health, metrics
from ysyry.core.errors import YsyryError
from ysyry.core.logs import masked

_CLIENT_SECONDS = 10

_log = logging.getLogger(__name__)


class Monitor:
    def __init__(self, daemon: str, patience: float, stop: threading.Event) -> None:
        self._daemon, self._patience, self._stop = daemon, patience, stop
        metrics.INFO.labels(daemon, version("ysyry")).set(1)
        metrics.HEALTHY.labels(daemon).set_function(lambda: not self.unhealthy())
        metrics.READY.labels(daemon).set_function(lambda: not self.unready())

    def unhealthy(self) -> dict[str, str]:
        return health.stuck(self._patience)

    def unready(self) -> dict[str, str]:
        stopping = {"daemon": "stopping"} if self._stop.is_set() else {}
        return health.problems() | self.unhealthy() | stopping

    def listen(self, host: str, port: int) -> None:
        """Serves /healthz, /readyz and /metrics."""
        checks = {"/healthz": self.unhealthy, "/readyz": self.unready}

        class Handler(MetricsHandler):
            timeout = _CLIENT_SECONDS

            def do_GET(self) -> None:
                if (path := self.path.partition("?")[0]) == "/metrics":
                    super().do_GET()
                elif path in checks:
                    found = {name: masked(text) for name, text in checks[path]().items()}
                    self._answer(503 if found else 200, {"ok": not found, "problems": found})
                else:
                    self._answer(404, {"paths": [*checks, "/metrics"]})

            def _answer(self, status: int, body: dict[str, Any]) -> None:
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(f"{json.dumps(body)}\n".encode())

        class Server(ThreadingHTTPServer):
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
            # HTTPServer's own looks up this host's name, which can take seconds.
            server_bind = TCPServer.server_bind

            def handle_error(self, request: Any, client_address: Any) -> None:
                _log.debug("a request for health or metrics failed", exc_info=True)

        shown = f"[{host}]" if ":" in host else host
        try:
            server = Server((host, port), Handler)
        except OSError as error:
            raise YsyryError(
                f"cannot listen on {shown}:{port}: {error.strerror}. Give each daemon on a host "
                "its own --monitor port"
            ) from error
        threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
        _log.info("health and metrics are at %s:%d", shown, server.server_address[1])

    def end_if_stuck(self) -> None:
        """So that any supervisor that restarts a failed process also mends a stuck one."""
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        # Counted, and not read off the clock: a process that was suspended gets time to recover.
        seconds = 0
        while seconds <= self._patience:
            time.sleep(1)
            parts = ", ".join(f"{part}: {why}" for part, why in self.unhealthy().items())
            if (seconds := seconds + 1 if parts else 0) == 1:
                _log.error("stuck (%s)", parts)
        health.abort(
            YsyryError(f"the {self._daemon} is stuck ({parts})"),
            "Stopping; if that work is only slow, raise YSYRY_STALL_SECONDS",
        )
