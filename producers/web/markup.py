"""Reads text and links out of an HTML tree."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple
from urllib.parse import urljoin

from lxml import etree

from ysyry.core.urls import clean_url

Element = Any

# HTML's, and those of the tree that trafilatura returns.
_BLOCKS = frozenset(
    "address article aside blockquote br caption dd div dl dt figcaption figure footer form h1 h2 "
    "h3 h4 h5 h6 header hr li main nav ol p pre section table td th tr ul "
    "cell head item lb list quote row".split()
)
_UNSEEN = etree.XPath(
    ".//script | .//style | .//noscript | .//template | .//svg | .//select | .//button | .//head"
    " | .//*[@hidden]"
)
_FRAME = etree.XPath(
    ".//nav | .//aside | .//footer | .//figcaption | .//header[not(ancestor::article or "
    "ancestor::main or ..//p)] | .//*[@role='navigation' or @role='banner' or @role='contentinfo']"
)
_UNWANTED = "ysyry-unwanted"
_LONGEST_URL = 2000


class Anchor(NamedTuple):
    url: str
    text: str
    rel: str
    language: str
    type: str


def squeezed(text: str) -> str:
    return " ".join(text.split())


def lines_of(element: Element) -> list[str]:
    """As a browser shows them: a line ends with a block, and not where the source has a break."""
    lines, parts = [], list[str]()
    for event, node in etree.iterwalk(element, ("start", "end", "comment", "pi")):
        if node.tag in _BLOCKS:
            lines.append(squeezed("".join(parts)))
            parts = []
        if event == "start" or node is not element:
            parts.append((node.text if event == "start" else node.tail) or "")
    return list(filter(None, [*lines, squeezed("".join(parts))]))


def without_unseen(root: Element) -> Element:
    return _without(deepcopy(root), _UNSEEN)


def without_frame(root: Element) -> Element:
    """Without menus, sidebars and the like."""
    return _without(deepcopy(root), _FRAME)


def anchors(element: Element, base: str) -> Iterator[Anchor]:
    for node in element.iter("a", "link", "area"):
        if url := absolute(node.get("href"), base):
            yield Anchor(
                url,
                squeezed(node.text_content())[:200] or node.get("title", ""),
                node.get("rel", "").lower(),
                node.get("hreflang", "").lower().partition("-")[0],
                node.get("type", "").lower(),
            )


def absolute(link: object, base: str) -> str | None:
    """None unless the link leads to a web page."""
    if not isinstance(link, str) or not link.strip() or len(link) > _LONGEST_URL:
        return None
    try:
        return clean_url(urljoin(base, re.sub(r"[\t\r\n]", "", link.strip())))
    except ValueError:
        return None


def _without(root: Element, unwanted: Any) -> Element:
    """`drop_tree` would fail where the text after a node has a control character."""
    for node in unwanted(root):
        node.tag = _UNWANTED
    etree.strip_elements(root, _UNWANTED, with_tail=False)
    return root
