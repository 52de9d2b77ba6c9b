"""Where a general crawl starts: addresses in a file, or what a search for frequent words finds."""

import logging
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jiter
import requests

from ysyry.core.errors import InputError, ServiceError
from ysyry.core.texts import read_lines
from ysyry.core.urls import clean_url
from ysyry.langid.wordlist import shipped_wordlist
from ysyry.producers.http import Session

_WORDS_A_QUERY = 3

_log = logging.getLogger(__name__)


def as_seed(written: str, place: str = "") -> str:
    """A bare domain is taken to serve HTTPS."""
    url = clean_url(written if "://" in written else f"https://{written}")
    host = written.partition("://")[2].partition("/")[0] or written.partition("/")[0]
    if url is None or any(mark in host for mark in ' \t,;"'):
        raise InputError(f"{place}{written[:100]!r} is not a web address")
    return url


def read_seeds(path: Path) -> list[str]:
    lines = enumerate(map(str.strip, read_lines(path, advice="save it as UTF-8")), start=1)
    return [as_seed(line, f"{path}, line {n}: ") for n, line in lines if line and line[0] != "#"]


def search_seeds(server: str, queries: int, tld: str | None, pause: float | None) -> Iterator[str]:
    """The queries are the same each time, so that a crawl that resumes has the same seeds."""
    generator, words = random.Random(0), shipped_wordlist().short_list
    url = as_seed(server).rstrip("/").removesuffix("/search") + "/search"
    for number in range(queries):
        time.sleep(0 if number == 0 else 1 if pause is None else pause)
        query = " ".join(generator.sample(words, min(_WORDS_A_QUERY, len(words))))
        try:
            results = _search(url, f"{query} site:.{tld}" if tld else query)
        except ServiceError as error:
            if number == 0:
                raise
            _log.warning("%s; going on with the results of %d queries", error, number)
            return
        links = (result.get("url") for result in results if isinstance(result, dict))
        yield from filter(None, (clean_url(link) for link in links if isinstance(link, str)))


def _search(url: str, query: str) -> list[Any]:
    try:
        with Session(contact=None, base=url) as session:
            response = session.get("", params={"q": query, "format": "json"})
        if response.status_code != 200:
            advice = "; add json to its search.formats" if response.status_code == 403 else ""
            raise ServiceError(f"the search at {url} answered {response.status_code}{advice}")
        return list(jiter.from_json(response.content)["results"])
    except (requests.RequestException, ValueError, KeyError, TypeError) as error:
        raise ServiceError(f"the search at {url} gave no SearXNG results: {error!r}") from error
