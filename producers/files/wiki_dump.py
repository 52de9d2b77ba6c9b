"""A MediaWiki XML dump: each article's latest revision, as plain paragraphs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import quote

import mwparserfromhell
import numpy as np
import pyarrow as pa
from mwparserfromhell.nodes import Heading, Node, Tag, Wikilink

from ysyry.core.errors import InputError
from ysyry.core.records import EARLIER, RECORD_BYTES, Reject
from ysyry.producers.files.batches import batched
from ysyry.producers.files.xml import elements
from ysyry.producers.options import NO_COLUMN
from ysyry.producers.posts import PostMaker

Json = dict[str, Any]

_BATCH_PAGES = 500
_FIELDS = "id title text created_at edited_at source url licence scope dropped".split()
# Any wiki takes the English names, and Guaraní's falls back on the Spanish ones.
_UNSHOWN = frozenset("file image category media archivo imagen categoría".split())
_UNSHOWN_NAMESPACES = ("-2", "6", "14")
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
_NOT_PROSE = frozenset("ref references table gallery math timeline score syntaxhighlight".split())
# Switches such as __NOTOC__, emphasis, and the brackets that a removed template leaves empty.
_LEFT_OVER = re.compile(r"__[^\W\d_a-z]+(_[^\W\d_a-z]+)*__|'{2,}| ?\([ ,;]{0,20}\)")
# The parser takes time in the square of the number of brackets and tags that are never closed.
_MOST_UNCLOSED = 200
_OPENING_TAG = re.compile(r"<(?!br|hr|li|p>|t[dhr]|d[dt])[a-z][^<>]{0,200}(?<!/)>", re.IGNORECASE)


class Wiki(NamedTuple):
    name: str = "wiki"
    address: str = ""
    unshown: frozenset[str] = _UNSHOWN


def read_dump(stream: Any, maker: PostMaker, _: list[Reject]) -> Iterator[pa.Table]:
    return (as_posts(records, maker) for records in batches(stream))


def batches(stream: Any, skipped: int = 0) -> Iterator[list[Json]]:
    """A record for each page. The first `skipped` have only their ids and times."""

    def records() -> Iterator[Json]:
        wiki, number = Wiki(), 0
        for node in elements(stream, "siteinfo", "page"):
            if node.tag.endswith("siteinfo"):
                wiki = _wiki(node)
            else:
                number += 1
                yield _record(node, wiki, number > skipped) | {"position": node.sourceline}

    return batched(records(), _BATCH_PAGES)


def as_posts(records: list[Json], maker: PostMaker) -> pa.Table:
    """A title does not make these news articles, to be paired."""
    maker = PostMaker(maker.origin, replace(maker.options, site=NO_COLUMN))
    raw = {name: pa.array([r.get(name) for r in records], pa.string()) for name in _FIELDS}
    positions = np.array([record.get("position", 0) for record in records], np.int64)
    return maker.make(raw, {name: [name] for name in raw}, positions)


def plain_text(markup: str, unshown: frozenset[str] = _UNSHOWN) -> str:
    """Prose and lists, a paragraph a line."""
    # Emphasis is often left open, which makes the parser give up on what surrounds it.
    code = mwparserfromhell.parse(markup, skip_style_tags=True)
    _prune(code, unshown)
    # An entity such as `&#xD800;` names half of a character.
    text = code.strip_code(collapse=False).encode(errors="ignore").decode()
    lines = _LEFT_OVER.sub("", text).split("\n")
    return "\n".join(" ".join(line.split()) for line in lines if any(map(str.isalnum, line)))


def _unclosed(markup: str) -> int:
    tags = len(_OPENING_TAG.findall(markup)) - markup.count("</")
    return max(
        tags, *(markup.count(start) - markup.count(end) for start, end in ("[]", "{}", "<>"))
    )


def _prune(code: Any, unshown: frozenset[str]) -> None:
    code.nodes = [
        mwparserfromhell.nodes.Text("\n") if isinstance(node, Tag) and node.tag == "br" else node
        for node in code.nodes
        if _is_shown(node, unshown)
    ]
    for node in code.nodes:
        if isinstance(node, Tag) and node.contents:
            _prune(node.contents, unshown)


def _is_shown(node: Node, unshown: frozenset[str]) -> bool:
    if isinstance(node, Wikilink):
        prefix, colon, _ = str(node.title).strip().partition(":")
        is_other_wiki = node.text is None and _LANGUAGE_CODE.fullmatch(prefix)
        return not (colon and (_folded(prefix) in unshown or is_other_wiki))
    if isinstance(node, Tag):
        return str(node.tag).lower() not in _NOT_PROSE
    return not isinstance(node, Heading)


def _folded(namespace: str) -> str:
    return namespace.strip().lower().replace("’", "'")


def _wiki(info: Any) -> Wiki:
    names = (n.text or "" for n in info.iter("{*}namespace") if n.get("key") in _UNSHOWN_NAMESPACES)
    address = (info.findtext("{*}base") or "").partition("/wiki/")[0]
    return Wiki(info.findtext("{*}dbname") or "wiki", address, _UNSHOWN.union(map(_folded, names)))


def _record(page: Any, wiki: Wiki, is_wanted: bool) -> Json:
    revisions = page.findall("{*}revision")
    if not (revisions and page.findtext("{*}id")):
        raise InputError(f"the page at line {page.sourceline} has no id or no revision")
    revision = max(revisions, key=lambda node: node.findtext("{*}timestamp") or "")
    time, title = revision.findtext("{*}timestamp"), page.findtext("{*}title") or ""
    record = {
        "id": f"{wiki.name}:{page.findtext('{*}id')}",
        "created_at": time,
        "edited_at": time,
        "source": "wikipedia",
        "scope": EARLIER,
    }
    markup = revision.findtext("{*}text") or ""
    if (page.findtext("{*}ns") or "0") != "0":
        return record | {"dropped": "not_an_article"}
    if page.find("{*}redirect") is not None or re.match(r"\s*#(REDIR|redir)", markup):
        return record | {"dropped": "redirect"}
    if not is_wanted:
        return record
    record |= {
        "title": title,
        "url": wiki.address and f"{wiki.address}/wiki/{quote(title.replace(' ', '_'))}",
        "licence": "CC BY-SA 4.0",
    }
    if len(markup) <= RECORD_BYTES and _unclosed(markup) <= _MOST_UNCLOSED:
        with suppress(RecursionError, mwparserfromhell.parser.ParserError):
            return record | {"text": plain_text(markup, wiki.unshown)}
    return record | {"dropped": "broken_markup", "edited_at": None}
