"""Stands before the service: who may ask, from which page, and how much."""

import hmac
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ysyry.core.urls import is_loopback

BODY_BYTES = 16 * 2**20

_TOO_LARGE = f"the body is over the limit of {BODY_BYTES:,} bytes"
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """Plain ASGI, since Starlette's own kind of middleware would halve the rate of requests."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._expected = f"Bearer {token}".encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        size = 0

        async def receive_bounded() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = self._refusal(scope)
        await (refusal or self._app)(scope, receive_bounded, send_guarded)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        host = headers.get(b"host", b"")
        # Another site's name can be made to lead here, and its pages would then be our own.
        if self._expected is None and not is_loopback(_name_of(host)):
            return _error(403, "without YSYRY_TOKEN, this service answers only as localhost")
        # The page holds nothing of the corpus, and must load in order to ask for the token.
        if scope["method"] == "GET" and (scope["path"] == "/" or scope["path"][:6] == "/page/"):
            return None
        if (site := headers.get(b"sec-fetch-site")) is not None:
            is_foreign = site not in (b"same-origin", b"none")
        else:
            is_foreign = headers.get(b"origin", b"//" + host).partition(b"//")[2] != host
        if is_foreign:
            return _error(403, "another site's page may not use this service")
        given = headers.get(b"authorization", b"")
        if self._expected and not hmac.compare_digest(given, self._expected):
            problem = "send YSYRY_TOKEN in the header `Authorization: Bearer TOKEN`"
            return JSONResponse({"detail": problem}, 401, {"WWW-Authenticate": "Bearer"})
        if int(headers.get(b"content-length", 0)) > BODY_BYTES:
            return _error(413, _TOO_LARGE)
        kind = headers.get(b"content-type", b"").lower()
        if scope["method"] == "POST" and not kind.startswith(b"application/json"):
            return _error(415, "send the header `Content-Type: application/json`")
        return None


def _name_of(host: bytes) -> str | None:
    try:
        return urlsplit(f"//{host.decode()}").hostname
    except ValueError:
        return None


def _error(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)
