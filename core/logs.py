"""Logs, as text or as a JSON object a line, with credentials masked."""

import logging
import os
import re
import sys
import threading
from contextlib import suppress
from typing import Any

from ysyry.core import settings_file
from ysyry.core.errors import YsyryError

MASK = "[hidden]"

_TEXT = "%(asctime)s %(levelname)s %(name)s: %(message)s"
_STORE_SECRET = re.compile(r"(AWS|AZURE|GOOGLE)_\w*(SECRET|TOKEN|KEY|PASSWORD)")
_IN_URL = re.compile(r"(?<=://)[^/\s\"']+(?=@)|(?<=[?&]sig=)[^&\s\"']+|(?<=Signature=)\w+")
# Masking a shorter one would garble ordinary words, and so give it away.
_SHORTEST_SECRET = 6

_log = logging.getLogger(__name__)


def masked(text: str) -> str:
    """Our own messages name no secret, but a library's or a server's may repeat one."""
    for secret in sorted(_secrets(), key=len, reverse=True):
        text = text.replace(secret, MASK).replace(repr(secret)[1:-1], MASK)
    return _IN_URL.sub(MASK, text)


def configure(in_json: bool = False, level: str = "info") -> None:
    """To standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_json_formatter() if in_json else _TextFormatter(_TEXT))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("ysyry").setLevel(level.upper())
    # These log each retry at length; what finally fails reaches the user as one error.
    for library in ("elastic_transport", "kafka"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


def log_everything() -> None:
    """For a daemon: warnings and uncaught errors, which would go straight to standard error."""
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: _log.critical("%r", error, exc_info=error)
    threading.excepthook = lambda got: _log.error("%r", got.exc_value, exc_info=got.exc_value)


def is_json() -> bool:
    return any(hasattr(handler.formatter, "rename_fields") for handler in logging.root.handlers)


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return masked(super().format(record))


def _json_formatter() -> logging.Formatter:
    from pythonjsonlogger.json import JsonFormatter

    class Formatter(JsonFormatter):
        # Before encoding, which would disguise a secret by escaping it.
        def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
            return {name: _masked_value(value) for name, value in log_data.items()}

    names = {"levelname": "level", "name": "logger", "exc_info": "exception"}
    return Formatter(["levelname", "name", "message"], rename_fields=names, timestamp="time")


def _masked_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {masked(str(name)): _masked_value(inner) for name, inner in value.items()}
    if hasattr(value, "isoformat") or isinstance(value, int | float | None):
        return value
    return masked(str(value))


def _secrets() -> set[str]:
    given = {name: os.environ.get(name, "") for name in settings_file.SECRETS}
    # The message may be about that very file.
    with suppress(YsyryError, OSError):
        given = {name: settings_file.current().get(name) or "" for name in given}
    found = [os.environ[name] for name in os.environ if _STORE_SECRET.match(name)]
    found += [entry.split("=", 1)[-1] for entry in given["YSYRY_MASTODON_TOKENS"].split(",")]
    stripped = {secret.strip().removeprefix("Bearer ") for secret in (*given.values(), *found)}
    return {secret for secret in stripped if len(secret) >= _SHORTEST_SECRET}
