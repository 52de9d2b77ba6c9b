"""Turns a request to forget into notices, which go the way of any other deletion."""

import re
from collections.abc import Sequence

import pyarrow as pa

from ysyry.core.digests import digest
from ysyry.core.errors import InputError
from ysyry.core.records import AUTHOR, SITE, deletion_notices
from ysyry.core.urls import site_of
from ysyry.langid.filter import LanguageFilter
from ysyry.storage.corpus import Corpus
from ysyry.stream_processors import embedded


def forget(
    corpus: Corpus,
    ids: Sequence[str] = (),
    authors: Sequence[str] = (),
    authors_of: Sequence[str] = (),
    sites: Sequence[str] = (),
) -> None:
    if not all(name.strip() for name in (*ids, *authors, *sites)):
        raise InputError("an id, an author or a site cannot be empty")
    notices = [
        deletion_notices(ids),
        deletion_notices([*authors, *(_author_of(corpus, id_) for id_ in authors_of)], AUTHOR),
        deletion_notices(list(map(_site, sites)), SITE),
    ]
    embedded.run([pa.concat_tables(notices)], corpus, LanguageFilter())


def _author_of(corpus: Corpus, id_: str) -> str:
    with corpus.explaining_errors():
        tables = filter(None, map(corpus.shelf.find, ("documents", "articles", "near_misses")))
        rows = (table.fetch_now(digest(pa.array([id_])), ["author"]) for table in tables)
        found = pa.concat_tables(rows)["author"]
    if not len(found.drop_null()):
        problem = "was stored without an author" if len(found) else "is not in the corpus"
        raise InputError(f"{id_} {problem}; nothing was forgotten")
    return str(found.drop_null()[0].as_py())


def _site(written: str) -> str:
    """A host, or the name that a site was declared under."""
    if re.search(r"[^/]/[^/]", written):
        raise InputError(f"{written} is a page. Name its site alone, or give it as an ID")
    name = written.strip().lower()
    return site_of(name if "://" in name else f"https://{name}") or name
