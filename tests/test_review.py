"""Review: what waits, and how far a decision reaches."""

import pyarrow.parquet as pq
import pytest

from tests.stories import article, line_pairs, story
from tests.support import DOUBTFUL, GUARANI, SPANISH, ingest, numbered_posts, stored
from ysyry.core.errors import InputError
from ysyry.core.settings import SearchSettings
from ysyry.langid import LanguageFilter
from ysyry.storage import indexer, near_misses
from ysyry.storage.corpus import Corpus
from ysyry.storage.filters import Filters
from ysyry.storage.index import SearchIndex
from ysyry.storage.search.indexed import IndexSearcher
from ysyry.storage.search.query import Query
from ysyry.storage.search.scanning import CorpusSearcher
from ysyry.storage.snapshots import Options, export
from ysyry.stream_processors import review
from ysyry.stream_processors.forget import forget
from ysyry.stream_processors.reprocess import reprocess
from ysyry.training.langid import read_reviewed

POSTS = [{"id": name, "text": text} for name, text in DOUBTFUL.items()]


@pytest.fixture
def corpus(tmp_path):
    return Corpus(tmp_path / "corpus", create=True)


def decide(corpus, kind, ids, verdict):
    review.decide(corpus, LanguageFilter(), kind, ids, verdict)


def waiting(corpus, kind):
    return review.queue(corpus, kind, 20)["items"]


def test_a_decision_on_a_post_outlives_replay_and_reaches_everything(corpus, tmp_path, opensearch):
    records = [*POSTS, *numbered_posts(20), {"text": SPANISH}]
    ingest(corpus, records, tmp_path)
    indexer.synchronise(
        corpus, index := SearchIndex(settings := SearchSettings.load(url=opensearch))
    )
    assert {item["id"]: item["kept"] for item in waiting(corpus, "document")} == {
        "kept": True,
        "missed": False,
    }
    decide(corpus, "document", ["missed"], "jopara")
    decide(corpus, "document", ["kept"], "gn")
    for id_ in ("kept", *(f"p{n}" for n in range(10))):
        decide(corpus, "document", [id_], "other")
    resaved = {"id": "kept", "text": DOUBTFUL["kept"], "edited_at": "2025-01-01"}
    edited = {"id": "p0", "text": GUARANI[1], "edited_at": "2025-01-01"}
    ingest(corpus, [*records, resaved, edited], tmp_path)
    reprocess(corpus, LanguageFilter())
    indexer.synchronise(corpus, index)

    assert waiting(corpus, "document") == []
    for searcher in (CorpusSearcher(corpus), IndexSearcher(settings)):
        labels = {hit["id"]: hit["label"] for hit in searcher.page(Query()).hits}
        assert (len(labels), labels["missed"], labels["p0"]) == (12, "jopara", "gn")
        assert len(searcher.page(Query(filters=Filters(labels=("other",)))).hits) == 10
    made = export(corpus, tmp_path / "out")
    assert (sum(made["documents"].values()), made["reviewed"]) == (12, 11)
    turned_down = Options(Filters(labels=("other",)), query=GUARANI[1].split()[0])
    assert sum(export(corpus, tmp_path / "down", turned_down)["documents"].values()) == 3
    assert export(corpus, tmp_path / "other", Options(Filters(("radio",))))["reviewed"] == 0
    reviewed = pq.read_table(tmp_path / "out/reviewed.parquet").to_pylist()
    learned = {line for source in read_reviewed(tmp_path / "out") for line in source.lines}
    assert learned == {row["text"] for row in reviewed if row["split"] == "train"} != set()


def test_near_misses_are_a_bounded_sample_in_any_order_and_can_be_forgotten(tmp_path, monkeypatch):
    monkeypatch.setattr(near_misses, "MOST_KEPT", 10)
    posts = [{"id": str(n), "text": DOUBTFUL["missed"], "author": str(n % 2)} for n in range(60)]
    ingest(tmp_path / "whole", posts, tmp_path)
    for start in (40, 0, 20):
        ingest(tmp_path / "parts", posts[start : start + 20], tmp_path)
    samples = [
        [row["id"] for row in stored(tmp_path / n, "near_misses")] for n in ("whole", "parts")
    ]
    assert (samples[0], len(samples[0])) == (samples[1], 10)
    forget(Corpus(tmp_path / "whole"), authors=["0"])
    assert {int(row["id"]) % 2 for row in stored(tmp_path / "whole", "near_misses")} == {1}


def test_the_lowest_scoring_sentences_wait_until_they_are_decided(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(review, "_SURE_SENTENCES", 2)
    news = [article("bridge", code) for code in ("gn", "es")]
    ingest(corpus, [*news, {"gn": GUARANI[0], "es": "Hola"}], tmp_path)
    scores = {row["id"]: row["score"] for row in stored(corpus.location, "sentence_pairs")}
    ids = [item["id"] for item in waiting(corpus, "sentence_pair")]
    assert [scores[id_] for id_ in ids] == sorted(filter(None, scores.values()))
    assert len(ids) == 4
    decide(corpus, "sentence_pair", ids[:1], "wrong")
    assert [item["id"] for item in waiting(corpus, "sentence_pair")] == ids[1:]


def test_a_decision_on_sentences_outlives_their_realignment(corpus, tmp_path):
    news = [article("bridge", code) for code in ("gn", "es")]
    ingest(corpus, news, tmp_path)
    first, second, *_ = sorted(
        stored(corpus.location, "sentence_pairs"), key=lambda r: -r["score"]
    )[::-1]
    decide(corpus, "sentence_pair", [first["id"]], "right")
    decide(corpus, "sentence_pair", [second["id"]], "wrong")
    ingest(corpus, [news[0] | {"updated_at": "2025-01-01"}], tmp_path)
    assert CorpusSearcher(corpus).page(Query(kind="sentence_pair"), True).total == 3
    made = export(corpus, tmp_path / "out", Options(Filters(min_score=1)))
    assert made["left_out"]["sentence_pairs"]["reviewed_as_wrong"] == 1
    assert first["id"] in pq.read_table(tmp_path / "out/sentence_pairs")["id"].to_pylist()


def test_a_decision_on_articles_pairs_and_unpairs_them(corpus, tmp_path):
    news = [
        article("bridge", "gn"),
        article("bridge", "es", "2022-01-01"),
        article("library", "es"),
        *(article("vaccine", code, "2023-01-01") for code in ("gn", "es")),
    ]
    ids = [record["url"] for record in news]
    ingest(corpus, news, tmp_path)
    [item] = waiting(corpus, "article_pair")
    assert (item["guarani"]["id"], item["spanish"]["title"]) == (ids[0], story("library", "es")[0])

    decide(corpus, "article_pair", [ids[0], ids[2]], "wrong")
    assert waiting(corpus, "article_pair") == []
    decide(corpus, "article_pair", [ids[0], ids[2]], "right")
    decide(corpus, "article_pair", ids[:2], "right")
    decide(corpus, "article_pair", ids[3:], "wrong")
    ingest(corpus, [record | {"updated_at": "2025-01-01"} for record in news], tmp_path)
    reprocess(corpus, LanguageFilter())
    pairs = stored(corpus.location, "sentence_pairs")
    assert {(row["guarani"], row["spanish"]) for row in pairs} == line_pairs("bridge")
    assert corpus.stats()["pair_methods"] == {"review": 1}
    assert corpus.stats()["for_review"] == 3
    with pytest.raises(InputError, match="not a Guaraní and a Spanish"):
        decide(corpus, "article_pair", ids[1:3], "right")
