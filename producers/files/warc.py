"""WARC: each HTML page in it is an article. A record's position is its number, counted from 1."""

import json
from collections.abc import Iterator
from io import RawIOBase
from typing import Any

import pyarrow as pa
from scrapy.http import HtmlResponse
from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from ysyry.core.dates import parse_time
from ysyry.core.errors import InputError
from ysyry.core.records import Reject
from ysyry.core.urls import site_of
from ysyry.producers.files.batches import batched
from ysyry.producers.json_records import read_records
from ysyry.producers.options import NO_COLUMN
from ysyry.producers.posts import PostMaker
from ysyry.producers.web.pages import PAGE_BYTES, Page, article_record
from ysyry.producers.web.sites import Layout, shipped_sites

_BATCH_RECORDS = 500


def read_warc(stream: RawIOBase, maker: PostMaker, rejects: list[Reject]) -> Iterator[pa.Table]:
    """Requests, redirects, images and the like are not pages, and are not counted."""
    try:
        for lines in batched(_articles(stream, maker, rejects), _BATCH_RECORDS):
            yield read_records(lines, maker)
    except ArchiveLoadFailed as error:
        raise InputError(f"damaged WARC: {str(error).strip()[:200]}") from error


def _articles(
    stream: RawIOBase, maker: PostMaker, rejects: list[Reject]
) -> Iterator[tuple[int, bytes]]:
    usual = Layout(timezone=maker.options.timezone, date_order=maker.options.date_order)
    layouts = {host: site for site in shipped_sites().values() for host in site.hosts}
    # Left to read the HTTP headers itself, it fails on a record that has no address.
    archive = ArchiveIterator(stream, no_record_parse=True)
    for position, record in enumerate(archive, start=1):
        url = (record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>")
        try:
            if record.rec_type == "response" and not url:
                raise ValueError("the record has no WARC-Target-URI")
            record.http_headers = archive.loader.load_http_headers(
                record.rec_type, url, record.raw_stream, record.length
            )
            if article := _article(record, url, layouts.get(site_of(url) or "", usual), maker):
                yield position, json.dumps(article).encode()
        except (ValueError, EOFError) as error:
            problem = f"{url}: {error}".lstrip(": ")
            rejects.append(Reject(maker.origin, position, "bad_page", problem))


def _article(record: Any, url: str, layout: Layout, maker: PostMaker) -> dict[str, Any] | None:
    http = record.http_headers
    if record.rec_type == "response" and http and http.get_statuscode() == "200":
        kind = http.get_header("Content-Type") or "text/html"
    else:
        kind = record.content_type if record.rec_type == "resource" else ""
    if "html" not in (kind or "").lower() or site_of(url) is None:
        return None
    if record.length is None:
        raise ValueError("the record has no Content-Length")
    body = record.content_stream().read(PAGE_BYTES + 1)
    if record.rec_headers.get_header("WARC-Truncated") or (
        len(body) <= PAGE_BYTES
        and record.raw_stream.read(PAGE_BYTES) == b""
        and record.raw_stream.limit
    ):
        raise ValueError("the page was cut short")
    page = Page(HtmlResponse(url, body=body, headers={"Content-Type": kind}), layout)
    seen_at = parse_time(record.rec_headers.get_header("WARC-Date") or "")
    article = article_record(page, page.time.value, seen_at) | {"source": "warc"}
    if page.lists_articles or not page.text:
        return {"url": url, "text": None, "source": "warc"}
    if maker.options.site == NO_COLUMN:
        article["id"] = url
    return article | {"title": article["title"] or url}
