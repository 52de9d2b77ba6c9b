"""What is worth a reviewer's time, and what a decision changes."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.arrays import Longs
from ysyry.core.digests import digest
from ysyry.core.errors import InputError
from ysyry.core.records import DOCUMENTS, VISIBLE_DOCUMENTS, VISIBLE_SENTENCE_PAIRS, json_rows
from ysyry.langid import LanguageFilter, shipped_model
from ysyry.storage.corpus import Corpus
from ysyry.storage.reviews import VERDICTS, Subject, text_version
from ysyry.storage.table import KeyedTable, Row, until_settled

# Scores below these are doubtful.
_SURE_POST, _SURE_SENTENCES, _SURE_ARTICLES = 0.9, 0.8, 0.28
_ARTICLE = ["id", "title", "text", "url", "created_at"]


class UnknownSubjectError(InputError):
    """There is no such post or pair, or no longer."""


def queue(corpus: Corpus, kind: Subject, limit: int) -> dict[str, Any]:
    """The most doubtful `items`, and the `total` that wait."""
    choose = {"document": _posts, "sentence_pair": _sentences, "article_pair": _articles}[kind]
    with corpus.explaining_errors():
        total, items = until_settled(choose)(corpus, limit)
    return {"total": total, "items": items}


def decide(
    corpus: Corpus, language_filter: LanguageFilter, kind: Subject, ids: list[str], verdict: str
) -> None:
    """`ids` has one id, or those of a Guaraní and a Spanish article. Durable on return."""
    if verdict not in VERDICTS[kind]:
        raise InputError(f"the verdict on a {kind} is one of {', '.join(VERDICTS[kind])}")
    if len(ids) != (2 if kind == "article_pair" else 1):
        raise InputError("name one id, or for articles the Guaraní's and the Spanish's")
    digests = digest(pa.array(ids, pa.string()))
    with corpus.explaining_errors():
        if kind == "article_pair":
            _decide_on_articles(corpus, language_filter, ids, digests, verdict)
            return
        names = ("documents", "near_misses") if kind == "document" else ("sentence_pairs",)
        tables = filter(None, map(corpus.shelf.find, names))
        held = {t: rows for t in tables if len(rows := t.fetch_now(digests, t.schema.names))}
        if not held:
            raise UnknownSubjectError(f"the corpus has no {kind} {ids[0]}")
        rows = next(iter(held.values()))
        about = text_version(rows["text"])[0].as_py() if kind == "document" else ""
        corpus.reviews.record(kind, ids[0], about, verdict)
        for table in held:
            table.revise_rows(digests, lambda stored: corpus.reviews.applied(kind, stored))
        if kind == "document" and verdict != "other" and corpus.documents not in held:
            promoted = corpus.reviews.applied(kind, rows).cast(DOCUMENTS)
            corpus.store(corpus.documents, promoted)


def _decide_on_articles(
    corpus: Corpus, language_filter: LanguageFilter, ids: list[str], digests: Longs, verdict: str
) -> None:
    from ysyry.stream_processors.pairing import Pairer

    news = corpus.news()
    found = news.articles.fetch_now(digests, ["id", "language", "site"]).to_pylist() if news else []
    languages, sites = {row["id"]: row["language"] for row in found}, {row["site"] for row in found}
    if [languages.get(id_) for id_ in ids] != ["gn", "es"] or len(sites) > 1:
        raise UnknownSubjectError("those are not a Guaraní and a Spanish article of one site")
    corpus.reviews.record("article_pair", ids[0], ids[1], verdict)
    Pairer(corpus, language_filter).update()


def _posts(corpus: Corpus, limit: int) -> tuple[int, list[Row]]:
    """Nearest to the threshold first, from either side of it."""
    threshold = getattr(shipped_model(), "threshold", 0.5)
    total, items = 0, {}
    for name in ("near_misses", "documents"):
        if table := corpus.shelf.find(name):
            ids = _doubtful(table, _SURE_POST, threshold)
            if name == "near_misses":
                corpus.documents.catch_up()
                ids = ids[~corpus.documents.digests.find(ids).found]
            total += len(ids)
            for row in json_rows(table.fetch(ids[:limit], VISIBLE_DOCUMENTS.names)):
                items[row["id"]] = row | {"kept": name == "documents"}
    return total, sorted(items.values(), key=lambda r: (abs(r["score"] - threshold), r["id"]))[
        :limit
    ]


def _sentences(corpus: Corpus, limit: int) -> tuple[int, list[Row]]:
    if not (table := corpus.shelf.find("sentence_pairs")):
        return 0, []
    ids = _doubtful(table, _SURE_SENTENCES, 0)
    rows = table.fetch(ids[:limit], VISIBLE_SENTENCE_PAIRS.names)
    return len(ids), json_rows(rows.sort_by([("score", "ascending"), ("id", "ascending")]))


def _doubtful(table: KeyedTable, sure: float, most_doubtful: float) -> Longs:
    table.catch_up()
    batches = table.scan(["id_digest", "score", "reviewed_label"])
    waiting = (
        batch.filter(pc.and_(pc.less(batch["score"], sure), batch["reviewed_label"].is_null()))
        for batch in batches
    )
    rows = pa.Table.from_batches(waiting, batches.schema)
    ids: Longs = rows["id_digest"].to_numpy()
    return ids[np.lexsort([ids, np.abs(rows["score"].to_numpy() - most_doubtful)])]


def _articles(corpus: Corpus, limit: int) -> tuple[int, list[Row]]:
    """The likeliest of the suggested pairs first, and then the pairs that are least alike."""
    if not (news := corpus.news()):
        return 0, []
    news.article_pairs.refresh()
    names = ["guarani_id", "spanish_id", "suggestion", "method", "reason", "score", "site"]
    is_weak = (pc.field("score") < _SURE_ARTICLES) & (pc.field("method") != "review")
    rows = news.article_pairs.scan(names).read_all()
    suggested = rows.filter(pc.field("suggestion").is_valid()).sort_by([("score", "descending")])
    couples: dict[tuple[str, str], Row] = {}
    for row in [*suggested.to_pylist(), *rows.filter(is_weak).sort_by("score").to_pylist()]:
        other = row.pop("suggestion")
        couples.setdefault((row.pop("guarani_id") or other, row.pop("spanish_id") or other), row)
    chosen = list(couples)[:limit]
    wanted = digest(pa.array([id_ for couple in chosen for id_ in couple], pa.string()))
    articles = {row["id"]: row for row in json_rows(news.articles.fetch_now(wanted, _ARTICLE))}
    items: list[Row] = [
        couples[gn, es] | {"guarani": articles[gn], "spanish": articles[es]}
        for gn, es in chosen
        if gn in articles and es in articles
    ]
    return len(couples), [item | {"score": round(item["score"], 4)} for item in items]
