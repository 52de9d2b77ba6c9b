"""Wikipedia: its latest dump, read as it downloads, whenever there is a new one."""

from collections.abc import Generator
from io import BufferedReader
from typing import Any

import requests
import urllib3

from ysyry.core.errors import InputError, ServiceError, ServiceUnavailableError
from ysyry.producers.files import wiki_dump
from ysyry.producers.files.reader import DECOMPRESSION_ERRORS, decompressed
from ysyry.producers.http import Session, is_temporary, rest_asked
from ysyry.producers.live.loop import Step
from ysyry.producers.options import ReadOptions
from ysyry.producers.posts import PostMaker

_BROKEN = (OSError, InputError, urllib3.exceptions.HTTPError, *DECOMPRESSION_ERRORS)


class Wikipedia:
    """Its cursor has the dump's version, the pages done, and the last whole dump's articles."""

    def __init__(self, url: str, every: float, contact: str | None) -> None:
        self.name = self._url = url
        self._every = every
        self._session = Session(contact)
        self._maker = PostMaker(url, ReadOptions())

    def read(self, cursor: Any) -> Generator[Step, None, float]:
        cursor = cursor or {"version": None, "done": 0, "is_whole": False, "articles": []}
        try:
            with self._session.get(self._url, stream=True) as response:
                _check(response)
                version = response.headers.get("ETag") or response.headers.get("Last-Modified")
                if version is None or version != cursor["version"]:
                    cursor |= {"version": version, "done": 0, "is_whole": False}
                if not cursor["is_whole"]:
                    response.raw.decode_content, response.raw.auto_close = True, False
                    yield from self._steps(decompressed(BufferedReader(response.raw)), cursor)
        except _BROKEN as error:
            raise ServiceUnavailableError(f"the dump did not come whole: {error}") from error
        return self._every

    def _steps(self, stream: Any, cursor: Any) -> Generator[Step, None, None]:
        """A compressed dump cannot be entered midway, so a resumed one is skimmed first."""
        articles, seen, latest, done = [], 0, "", cursor["done"]
        for records in wiki_dump.batches(stream, done):
            articles += [r["id"] for r in records if r.get("dropped") in (None, "broken_markup")]
            latest = max(latest, *(record["created_at"] or "" for record in records))
            new, seen = records[max(done - seen, 0) :], seen + len(records)
            if new:
                yield Step(wiki_dump.as_posts(new, self._maker), cursor | {"done": seen})
        if not seen:
            raise ServiceError("it holds no pages; --dump must name a MediaWiki XML dump")
        gone = [
            {"id": id_, "edited_at": latest, "source": "wikipedia", "dropped": "page_removed"}
            for id_ in sorted(set(cursor["articles"]).difference(articles))
        ]
        whole = cursor | {"done": seen, "is_whole": True, "articles": articles}
        yield Step(wiki_dump.as_posts(gone, self._maker), whole)


def _check(response: requests.Response) -> None:
    # While a new dump is being written, its name can be missing for a time.
    if is_temporary(status := response.status_code) or status == 404:
        raise ServiceUnavailableError(f"it answered {status}", rest_asked(response.headers))
    if status != 200:
        raise ServiceError(f"it answered {status}; check --dump, and give Wikimedia a --contact")
