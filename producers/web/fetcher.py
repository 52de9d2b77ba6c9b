"""Fetches one site's pages, one at a time, as the site asks.

Scrapy's own middleware ignores Crawl-delay and Retry-After, and takes a failing robots.txt for
permission. So it only downloads, and every redirect comes back here to be checked.
"""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from urllib.parse import urljoin, urlsplit

from protego import Protego
from scrapy import Request
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from ysyry.core.urls import site_of
from ysyry.producers.http import is_temporary, rest_asked
from ysyry.producers.web import addresses
from ysyry.producers.web.markup import absolute
from ysyry.producers.web.pages import PAGE_BYTES

AGENT = "ysyry"
_DEFAULT_DELAY = 1.0
# A turn ends only when all its sites have, so one of them must not hold it for days.
_LONGEST_DELAY = 300
_REDIRECTS = 5
_ATTEMPTS = 3
# A longer Retry-After ends the site's turn, and is remembered.
_LONGEST_WAIT = 60
_LONGEST_REST = 7 * 86_400
_ROBOTS_BYTES = 2**20

Download = Callable[[Request], Awaitable[Response]]


class PageError(Exception):
    """One page failed. If `is_outage`, the others may well fail too."""

    def __init__(self, reason: str, detail: str = "", is_outage: bool = False) -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason, self.is_outage = reason, is_outage


class SiteError(Exception):
    """Nothing more may be asked of the site now, or before `until`."""

    def __init__(self, message: str, until: float = 0.0) -> None:
        super().__init__(message)
        self.until = until


class Fetcher:
    def __init__(
        self, download: Download, hosts: frozenset[str], delay: float | None, is_private: bool
    ) -> None:
        """`hosts` are as `site_of` gives them."""
        self.requests = 0
        self._download = download
        self._hosts = hosts
        self._robots: dict[str, Protego] = {}
        self._answered_at = self._rested_at = -float("inf")
        names = {urlsplit(f"//{host}").hostname or "" for host in hosts}
        if is_private:
            addresses.trusted.update(names, (f"www.{name}" for name in names))
        is_local = is_private and all(map(addresses.is_plainly_private, names))
        self._delay = delay if delay is not None else 0.0 if is_local else _DEFAULT_DELAY

    def is_on_site(self, url: str) -> bool:
        return site_of(url) in self._hosts

    async def sitemaps(self, url: str) -> list[str]:
        named = (absolute(link, url) for link in (await self._rules(url)).sitemaps)
        return [link for link in named if link]

    async def get(
        self, url: str, headers: Mapping[str, str] | None = None, most_bytes: int = PAGE_BYTES
    ) -> Response:
        """An answer of 200 or 304."""
        for _ in range(_REDIRECTS + 1):
            if not self.is_on_site(url):
                raise PageError("off_site", f"leads to {url}")
            if not (await self._rules(url)).can_fetch(url, AGENT):
                raise PageError("disallowed", "by robots.txt")
            response = await self._ask(url, headers, most_bytes)
            if response.status in (200, 304):
                return response
            url = _redirected(response)
        raise PageError("redirect_loop")

    async def _rules(self, url: str) -> Protego:
        """As RFC 9309 says: no file allows everything, and a failure allows nothing."""
        home = place = urljoin(url, "/robots.txt")
        if home in self._robots:
            return self._robots[home]
        text = ""
        try:
            for _ in range(_REDIRECTS + 1):
                if not self.is_on_site(place) and urlsplit(place).hostname in addresses.trusted:
                    raise PageError("off_site", f"leads to {place}", is_outage=True)
                if (response := await self._ask(place, None, _ROBOTS_BYTES)).status == 200:
                    text = response.body.decode("utf-8-sig", errors="replace")
                    break
                place = _redirected(response)
        except PageError as error:
            if error.is_outage or not error.reason.startswith("http_"):
                raise SiteError(f"cannot read {home} ({error})") from error
        rules = Protego.parse(text)
        if (asked := rules.crawl_delay(AGENT) or 0) > max(self._delay, _LONGEST_DELAY):
            raise SiteError(f"its Crawl-delay of {asked:g} s is over the limit, {_LONGEST_DELAY} s")
        self._robots[home], self._delay = rules, max(self._delay, asked)
        return rules

    async def _ask(self, url: str, headers: Mapping[str, str] | None, most_bytes: int) -> Response:
        for attempt in range(1, _ATTEMPTS + 1):
            ready = max(self._answered_at + self._delay, self._rested_at)
            await asyncio.sleep(max(ready - time.monotonic(), 0))
            try:
                response = await self._send(url, headers, most_bytes)
            except PageError as error:
                if not error.is_outage or attempt == _ATTEMPTS:
                    raise
                self._rested_at = time.monotonic() + attempt * max(self._delay, 0.1)
                continue
            if not is_temporary(response.status):
                return response
            told = {name: header(response, name) for name in ("Retry-After", "Date")}
            rest = rest_asked(told, longest=_LONGEST_REST) or attempt * max(self._delay, 0.1)
            if rest > max(_LONGEST_WAIT, attempt * self._delay):
                raise SiteError(f"it asks for a rest of {rest:,.0f} s", time.time() + rest)
            self._rested_at = time.monotonic() + rest
        raise PageError(f"http_{response.status}", is_outage=True)

    async def _send(self, url: str, headers: Mapping[str, str] | None, most_bytes: int) -> Response:
        self.requests += 1
        try:
            meta = {"download_maxsize": most_bytes}
            return await self._download(Request(url, headers=dict(headers or {}), meta=meta))
        except (DownloadCancelledError, IgnoreRequest) as error:
            raise PageError("too_large", f"over the limit of {most_bytes:,} bytes") from error
        # Twisted, OpenSSL and Scrapy each have their own errors, with no base in common.
        except Exception as error:
            if urlsplit(url).hostname in addresses.refused:
                raise PageError("private_address", "the host is on a private network") from error
            if re.search("certificate|VerificationError", repr(error), re.IGNORECASE):
                raise PageError("tls", "its certificate cannot be verified") from error
            raise PageError("no_answer", str(error)[:200], is_outage=True) from error
        finally:
            self._answered_at = time.monotonic()


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def _redirected(response: Response) -> str:
    if response.status not in (301, 302, 303, 307, 308):
        raise PageError(f"http_{response.status}")
    location = (response.headers.get("Location") or b"").decode(errors="replace")
    if (target := absolute(location, response.url)) is None:
        raise PageError("off_site", f"leads to {location[:200]!r}")
    return target
