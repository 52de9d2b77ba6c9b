"""Bluesky, from Jetstream: every public post, as it is made. The URL's path tells v1 from v2."""

import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

import pyarrow as pa
import pyarrow.compute as pc
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect

from ysyry.core import metrics
from ysyry.core.errors import ServiceError, ServiceUnavailableError
from ysyry.core.records import HELD, RECORD_BYTES, columns_of
from ysyry.producers.http import is_temporary, rest_asked, user_agent
from ysyry.producers.json_records import parse, read_records
from ysyry.producers.live.loop import Step
from ysyry.producers.options import ReadOptions
from ysyry.producers.payloads import bluesky
from ysyry.producers.posts import PostMaker

_STEP_SECONDS, _STEP_BYTES = 2.0, 4 * 2**20
# The whole network is never quiet for this long. So it is a gap, or a dead connection.
_SILENCE_SECONDS = 60
_CAUGHT_UP_SECONDS = 10
# Servers see an event at slightly different times, and a repeat does no harm.
_REWIND_MICROSECONDS = 5_000_000


class Bluesky:
    name = "bluesky"

    def __init__(self, url: str, back_hours: float, once: bool, contact: str | None) -> None:
        self._url = url if urlsplit(url).path.strip("/") else f"{url.rstrip('/')}/subscribe"
        self._is_v2 = "/xrpc/" in url
        self._start = int((time.time() - back_hours * 3600) * 1e6)
        self._once, self._started = once, time.time() * 1e6
        self._agent = user_agent(contact)
        self._maker = PostMaker(urlsplit(url).netloc, ReadOptions(), self.name)

    def read(self, cursor: Any) -> Generator[Step, None, float]:
        if cursor is None:
            yield Step(None, cursor := {"time_us": self._start})
        # A sequence number means nothing to another server.
        sequence = cursor.get("seq") if cursor.get("url") == self._url else None
        try:
            with connect(
                self._address(sequence or cursor["time_us"] - _REWIND_MICROSECONDS),
                user_agent_header=self._agent,
                max_size=2 * RECORD_BYTES,
                close_timeout=1,
            ) as socket:
                yield from self._follow(socket, cursor)
                return 1
        except InvalidURI as error:
            raise ServiceError(f"{self._url} is not a wss:// address") from error
        except InvalidStatus as error:
            status = error.response.status_code
            if status == 400 and sequence:
                # Too old. Given a time instead, the server starts at the oldest event that it has.
                yield Step(None, {"time_us": cursor["time_us"]})
                return 0
            if not is_temporary(status):
                raise ServiceError(f"{self._url} answered {status}; check --url") from error
            rest = rest_asked(error.response.headers)
            raise ServiceUnavailableError(f"{self._url} answered {status}", rest) from error
        except (OSError, WebSocketException) as error:
            raise ServiceUnavailableError(f"the stream from {self._url} broke: {error}") from error

    def _address(self, cursor: int) -> str:
        wanted = "collections" if self._is_v2 else "wantedCollections"
        query = urlencode({wanted: bluesky.POSTS_COLLECTION, "cursor": cursor})
        return f"{self._url}{'&' if '?' in self._url else '?'}{query}"

    def _follow(self, socket: ClientConnection, cursor: Any) -> Generator[Step, None, None]:
        heard_at, is_first = time.monotonic(), True
        while not (self._once and cursor["time_us"] >= self._started):
            if not (frames := _receive(socket)):
                if (quiet := time.monotonic() - heard_at) > _CAUGHT_UP_SECONDS and self._once:
                    return
                if quiet > _SILENCE_SECONDS:
                    raise TimeoutError(f"nothing came for {_SILENCE_SECONDS} s")
                yield Step(None, cursor)
                continue
            heard_at, gap = time.monotonic(), None
            if first := next(filter(None, map(_place, frames)), None):
                missed = (first["time_us"] - cursor["time_us"]) / 1e6
                if is_first and missed > _SILENCE_SECONDS:
                    gap = (
                        f"{missed / 3600:.1f} hours cannot be replayed, and their posts are missed"
                    )
                last = next(filter(None, map(_place, reversed(frames))))
                time_us = max(last["time_us"], cursor["time_us"])
                cursor, is_first = last | {"time_us": time_us, "url": self._url}, False
                metrics.SOURCE_LAG.labels(self.name).set(max(time.time() - time_us / 1e6, 0))
            yield Step(self._posts(frames), cursor, gap)

    def _posts(self, frames: list[bytes]) -> pa.Table:
        posts = read_records(((0, frame) for frame in frames), self._maker)
        # In the stream a deletion follows its post, so the corpus has it by then, or never will.
        scope = pc.if_else(posts["deleted"], posts["scope"].fill_null(HELD), None)
        return pa.table(columns_of(posts) | {"scope": scope})


def _receive(socket: ClientConnection) -> list[bytes]:
    """What comes within a step. If the connection closes after that, the next call says so."""
    frames: list[bytes] = []
    size, deadline = 0, time.monotonic() + _STEP_SECONDS
    try:
        while size < _STEP_BYTES and (left := deadline - time.monotonic()) > 0:
            frame = socket.recv(left, decode=False)
            size += len(frame)
            # An error frame only announces the closing.
            frames += [] if frame.startswith(b'{"$type":"error"') else [frame]
    except TimeoutError:
        pass
    except ConnectionClosed:
        if not frames:
            raise
    return frames


def _place(frame: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        event = parse(frame)
        return {"time_us": bluesky.microseconds(event), "seq": event.get("payload", {}).get("seq")}
    return None
