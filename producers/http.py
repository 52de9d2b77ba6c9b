"""HTTP for the sources that have an API: with a time limit, a size limit and a guarded token."""

import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import requests

from ysyry.core.dates import parse_time
from ysyry.core.errors import YsyryError
from ysyry.core.urls import is_exposed

_TIMEOUT_SECONDS = 30
_ANSWER_BYTES = 16 * 2**20
_LONGEST_REST = 86_400


def user_agent(contact: str | None) -> str:
    return f"ysyry/{version('ysyry')}" + (f" (+{' '.join(contact.split())})" if contact else "")


def checked_token(token: str, service: str) -> str:
    """The libraries' own complaint would quote it."""
    token = token.strip().removeprefix("Bearer ")
    if not (token.isascii() and token.isprintable()):
        raise YsyryError(f"the token for {service} has a character that no token has")
    return token


class Session(requests.Session):
    """With a `base`, every request goes there whatever host it names, and is not redirected."""

    def __init__(self, contact: str | None, base: str = "", token: str | None = None) -> None:
        super().__init__()
        self.headers["User-Agent"] = user_agent(contact)
        self._base, self._token = base.rstrip("/"), token and checked_token(token, base)
        if self._token:
            if is_exposed(base):
                raise YsyryError(f"a token is sent only over https, and not to {base}")
            self.auth = self._sign

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        """Unless it is streamed, the answer has been read."""
        is_streamed = options.pop("stream", False)
        options |= {"timeout": _TIMEOUT_SECONDS, "stream": True, "allow_redirects": not self._base}
        url = self._base + urlsplit(url).path if self._base else url
        response = super().request(method, url, *arguments, **options)
        if not is_streamed:
            body = bytearray()
            with response:
                for piece in response.iter_content(2**16):
                    body += piece
                    if len(body) > _ANSWER_BYTES:
                        raise requests.RequestException(f"an answer over {_ANSWER_BYTES:,} bytes")
            response._content = bytes(body)
        return response

    def redacted(self, text: object) -> str:
        """A server's error may repeat the request."""
        told = str(text).replace(self._token, "[token]") if self._token else str(text)
        return " ".join(told.split())[:300]

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def is_temporary(status: int) -> bool:
    return status >= 500 or status in (408, 429)


def rest_asked(
    headers: Mapping[str, str], reset_name: str = "", longest: float = _LONGEST_REST
) -> float | None:
    """Seconds, from Retry-After or from the time at which a rate limit resets."""
    with suppress(ValueError):
        if (after := headers.get("Retry-After", "").strip()).isdigit():
            return min(float(after), longest)
        until = parse_time(after or headers.get(reset_name, "")).timestamp()
        return min(max(until - server_time(headers), 0) + 1, longest)
    return None


def server_time(headers: Mapping[str, str]) -> float:
    with suppress(ValueError):
        return parse_time(headers.get("Date", "")).timestamp()
    return time.time()
