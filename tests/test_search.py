"""Both back ends, and the indexer, on real Elasticsearch and OpenSearch."""

import threading
from dataclasses import replace
from itertools import cycle

import pytest
from deltalake import DeltaTable

from deploy.servers import free_port
from tests.stories import STORIES, article
from tests.support import GUARANI, ingest, numbered_posts, stored, wait_for
from ysyry.core.errors import ServiceError, ServiceUnavailableError
from ysyry.core.settings import SearchSettings
from ysyry.langid import LanguageFilter, WordList
from ysyry.storage import indexer
from ysyry.storage.corpus import Corpus
from ysyry.storage.filters import Filters
from ysyry.storage.index import SearchIndex
from ysyry.storage.search.indexed import IndexSearcher
from ysyry.storage.search.query import Page, Query, all_hits
from ysyry.storage.search.scanning import CorpusSearcher
from ysyry.storage.search_server import SearchServer
from ysyry.stream_processors.reprocess import reprocess
from ysyry.training.inputs import Source

pytestmark = pytest.mark.usefixtures("forked")

FRAME = "Ndaikuaái oĩpa ko'ápe"
WORDS = {
    "plain": "mbae",
    "straight": "mba'e",
    "curly": "mba’e",
    "capital": "MBA´E",
    "longer": "mba'éichapa",
    "tilde": "hag̃\u200eua iporã",
    "stand-in": "haĝua iporâ",
    "hyphen": "Luque-pe #Marandu @ana 😂",
    "link": "http://a.example/mbae-ko",
    'odd "id"/ñ?': '=1+1 <script> a:b* " OR 1',
}
QUERIES = [
    *((q, False, "capital curly plain straight") for q in ("mbae", "mba'e", "mba’e", "MBAʼÉ")),
    ("mba'e", True, "curly straight"),
    ("mbae", True, "plain"),
    ("MBA'E", True, "capital"),
    ("hagua ipora", False, "stand-in tilde"),
    ("ipora\u0303", True, "tilde"),
    ("hagua mbae", False, ""),
    ('"koape hagua"', False, "stand-in tilde"),
    ("“ko'ápe mba'e” oĩpa", True, "curly straight"),
    ('"hagua koape"', False, ""),
    ('"oipa hagua', False, "stand-in tilde"),
    ("mba", False, ""),
    ("mba*", False, ""),
    ("%", False, ""),
    ("", False, ""),
    ("'); DROP TABLE documents; --", False, ""),
    *((q, False, "hyphen") for q in ("luque", "luque-pe", "marandu", "@Ana", "😂")),
    ("http://a.example/mbae-ko", False, "link"),
    *(
        (q, exact, 'odd "id"/ñ?')
        for q in ("<script>", "a:b*", '" OR 1', "=1+1")
        for exact in (False, True)
    ),
]


@pytest.fixture
def corpus(ysyry, tmp_path):
    ingest(
        ysyry.corpus,
        [{"id": id_, "text": f"{FRAME} {words}"} for id_, words in WORDS.items()],
        tmp_path,
    )
    return Corpus(ysyry.corpus)


@pytest.fixture
def index(search_url):
    return SearchIndex(SearchSettings.load(url=search_url))


def search_corpus(corpus, query):
    return all_hits(CorpusSearcher(corpus), query)


def search_index(index, query):
    return all_hits(IndexSearcher(SearchSettings.load(url=index._server.url)), query)


def indexed(index, word="ndaikuaai"):
    return sorted(hit["id"] for hit in search_index(index, Query(word, limit=10_000)))


def test_without_a_server(corpus):
    for text, exact, expected in QUERIES:
        assert (
            " ".join(hit["id"] for hit in search_corpus(corpus, Query(text, exact))) == expected
        ), text


def test_the_index_gives_the_same_hits_in_the_same_order(corpus, index, tmp_path):
    dated = [
        post | {"created_at": f"19{60 + n % 20}-01-01T00:00:00.{n % 7:06}Z" if n % 3 else None}
        for n, post in enumerate(numbered_posts(6000))
    ]
    ingest(corpus, dated, tmp_path)
    indexer.synchronise(corpus, index)
    queries = [Query(text, exact) for text, exact, _ in QUERIES]
    queries += [
        Query("reime", exact, limit) for exact in (False, True) for limit in (0, 7, 1000, 20_000)
    ]
    for query in queries:
        assert list(search_index(index, query)) == list(search_corpus(corpus, query)), query
    assert len(list(search_index(index, queries[-1]))) == 1500


def test_filters_facets_sides_and_paging_are_alike(corpus, index, search_url, tmp_path):
    posts = [
        post | {"source": f"s{n % 3}", "date": f"2024-03-{1 + n % 9:02} 23:30" if n % 5 else None}
        for n, post in enumerate(numbered_posts(400))
    ]
    news = [article(name, code) for name in STORIES for code in ("gn", "es")]
    ingest(corpus, [*posts, *news], tmp_path)
    indexer.synchronise(corpus, index)
    searchers = CorpusSearcher(corpus, 2**20), IndexSearcher(SearchSettings.load(url=search_url))
    one_day = Filters(since="2024-03-02", until="2024-03-02")
    totals = {
        Query(): 427,
        Query("reime", filters=Filters(sources=("s1", "s2"))): 66,
        Query(filters=one_day): 36,
        Query(
            filters=Filters(labels=("jopara",), since="2024-03-05 10:00", until="2024-03-05 11:00")
        ): None,
        Query(filters=Filters(categories=("A",), min_share=0.75)): None,
        Query(filters=Filters(min_score=0.99)): None,
        Query(guarani="puente", spanish='"40 millones"'): 1,
        Query(guarani="costara"): 0,
        Query(spanish="Hospital", exact=True): 1,
        Query(spanish="hospital", exact=True): 0,
        Query('"dolar el"'): 0,
    }
    for query, total in totals.items():
        first, second = (searcher.page(query, counts=True) for searcher in searchers)
        assert first == second, query
        assert first.total > 0 if total is None else first.total == total, query
        hits, page = [], Page([], next=None)
        for searcher in cycle(searchers):
            page = searcher.page(replace(query, limit=37, after=page.next))
            hits += page.hits
            if not page.next:
                break
        assert hits == searchers[0].page(replace(query, limit=1000)).hits
        assert len({hit["id"] for hit in hits}) == first.total
    assert searchers[1].page(Query("reime"), True).facets["source"] == {
        "s0": 34,
        "s1": 33,
        "s2": 33,
    }


def test_the_guarani_analyzers_serve_other_clients(corpus, opensearch, own_names):
    settings = SearchSettings.load(url=opensearch)
    indexer.synchronise(corpus, SearchIndex(settings))

    def matches(field, word):
        body = {"query": {"match": {field: word}}}
        found = SearchServer(settings).request("POST", f"/{own_names}/_search", body)
        return {hit["_id"] for hit in found["hits"]["hits"]} - {"link"}

    assert matches("text", "mbaꞌe") == {"capital", "curly", "plain", "straight"}
    assert matches("text", "hagua") == matches("text", "ipora\u0303") == {"stand-in", "tilde"}
    assert matches("text.spelled", "mbaꞌe") == {"capital", "curly", "straight"}


def test_the_daemon_follows_posts_edits_and_deletions(ysyry, daemon, search_url, index, tmp_path):
    running = daemon("indexer", YSYRY_ELASTICSEARCH=search_url)
    wait_for(lambda: "no corpus" in running.log())
    ingest(ysyry.corpus, numbered_posts(8), tmp_path)
    wait_for(index.current)
    # Its first index may be of the corpus while that was still empty.
    wait_for(lambda: indexed(index, "reime") == ["p0", "p4"])

    ingest(
        ysyry.corpus,
        [{"id": "p1", "text": GUARANI[0], "edited_at": "2025-01-01T00:00:00Z"}],
        tmp_path,
    )
    ysyry("forget", "p0")
    ingest(ysyry.corpus, numbered_posts(12), tmp_path)
    wait_for(lambda: indexed(index, "reime") == ["p1", "p4", "p8"])

    assert ysyry.json(
        "search", "reime", "--corpus", "nowhere", YSYRY_ELASTICSEARCH=search_url
    ) == ysyry.json("search", "reime")
    assert running.stop() == 0


def test_many_versions_are_caught_up_at_once(corpus, index, tmp_path):
    indexer.synchronise(corpus, index)
    first = index.current().name
    for post in numbered_posts(40):
        ingest(corpus, [post | {"text": f"{FRAME} {post['id']}"}], tmp_path)
    ingest(corpus, [{"id": id_, "deleted": True} for id_ in ("plain", "p3")], tmp_path)
    indexer.synchronise(corpus, index)
    assert index.current().name == first
    assert indexed(index) == [row["id"] for row in stored(corpus.location)]


def test_reprocessing_reaches_the_index(corpus, index, monkeypatch):
    monkeypatch.setattr("ysyry.storage.table._MOST_LISTED_IDS", 3)
    indexer.synchronise(corpus, index)
    reprocess(corpus, LanguageFilter("wordlist", wordlist=WordList({"maitei": 1})))
    indexer.synchronise(corpus, index)
    assert {hit["label"] for hit in search_index(index, Query("ndaikuaai"))} == {"other"}


@pytest.mark.parametrize("gone", ["files", "log"])
def test_an_indexer_that_fell_behind_a_vacuum_rebuilds(corpus, index, tmp_path, gone):
    indexer.synchronise(corpus, index)
    ingest(corpus, [{"id": "new", "text": FRAME}], tmp_path)
    ingest(corpus, [{"id": "plain", "deleted": True}], tmp_path)
    table = DeltaTable(f"{corpus.location}/documents")
    if gone == "files":
        table.vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
    else:
        table.create_checkpoint()
        for commit in sorted(tmp_path.glob("corpus/documents/_delta_log/*.json"))[:-1]:
            commit.unlink()
    indexer.synchronise(corpus, index)
    assert indexed(index) == [row["id"] for row in stored(corpus.location)]


def test_a_version_is_erased_while_the_daemon_builds_from_it(
    corpus, opensearch, tmp_path, monkeypatch
):
    index, stop = SearchIndex(SearchSettings.load(url=opensearch)), threading.Event()
    create, publish = index.create, index.publish

    def overtaken(identity):
        monkeypatch.setattr(index, "create", create)
        ingest(corpus, [{"id": "plain", "deleted": True}], tmp_path)
        corpus.erase()
        return create(identity)

    monkeypatch.setattr(index, "create", overtaken)
    monkeypatch.setattr(index, "publish", lambda generation: publish(generation) or stop.set())
    indexer.follow(corpus.location, index, stop)
    assert indexed(index) == sorted(WORDS.keys() - {"plain"})


def test_a_rebuild_leaves_no_gap_while_the_daemon_runs(
    ysyry, daemon, corpus, index, search_url, own_names, tmp_path
):
    ingest(corpus, numbered_posts(10_000), tmp_path)
    running = daemon("indexer", "--elasticsearch", search_url)
    old = wait_for(index.current).name
    answers, done = [], threading.Event()

    def keep_searching():
        while not done.wait(0.01):
            try:
                answers.append(len(indexed(index, "mbae koape")))
            except ServiceError as error:
                answers.append(str(error))

    searcher = threading.Thread(target=keep_searching, daemon=True)
    searcher.start()
    rebuilding = daemon("indexer", "--elasticsearch", search_url, "--rebuild").process
    added = 0
    while rebuilding.poll() is None:
        added += 1
        ingest(corpus, [{"id": f"new{added}", "text": f"{FRAME} pyahu"}], tmp_path)
        done.wait(0.2)
    wait_for(lambda: len(indexed(index, "pyahu")) == added)
    done.set()
    searcher.join()

    assert (rebuilding.returncode, set(answers)) == (0, {4})
    left = SearchServer(SearchSettings.load(url=search_url)).request("GET", f"/{own_names}*/_alias")
    assert list(left) == [index.current().name] != [old]
    assert running.stop() == 0


def test_an_indexer_whose_index_was_just_replaced_is_told_to_try_again(corpus, index, monkeypatch):
    monkeypatch.setattr("ysyry.storage.index._GRACE_SECONDS", 0)
    indexer.synchronise(corpus, index)
    replaced = index.current()
    indexer.rebuild(corpus, index)
    with pytest.raises(ServiceUnavailableError):
        index.advance(replaced, replaced.versions)


def test_an_index_that_is_not_ours_is_left_alone(corpus, index, search_url, own_names):
    SearchServer(SearchSettings.load(url=search_url)).request("PUT", f"/{own_names}")
    for action in (indexer.synchronise, indexer.rebuild):
        with pytest.raises(ServiceError, match="did not make"):
            action(corpus, index)


def test_another_corpus_takes_over_an_index_only_by_a_rebuild(corpus, index, tmp_path):
    indexer.synchronise(corpus, index)
    other = Corpus(tmp_path / "other", create=True)
    with pytest.raises(ServiceError, match="another corpus"):
        indexer.synchronise(other, index)
    indexer.rebuild(other, index)
    assert indexed(index) == []


def test_a_missing_index_is_not_no_hits(ysyry, search_url):
    assert (
        "ysyry indexer" in ysyry("search", "mbae", "--elasticsearch", search_url, status=1).stderr
    )


def test_a_server_that_is_down(ysyry, daemon, corpus):
    url = f"http://127.0.0.1:{free_port()}"
    assert "does not answer" in ysyry("search", "mbae", "--elasticsearch", url, status=1).stderr
    running = daemon("indexer", "--elasticsearch", url)
    wait_for(lambda: running.log().count("trying again") >= 2)
    assert running.stop() == 0


def test_training_reads_the_same_text_from_the_index_as_from_the_corpus(
    corpus, index, search_url, tmp_path
):
    news = [article(name, code) for name in STORIES for code in ("gn", "es")]
    ingest(corpus, [*numbered_posts(1200), *news], tmp_path)
    indexer.synchronise(corpus, index)
    for query in (None, "millones", "nothing"):
        stored_, indexed_ = (
            source.read(["train"], ["validation", "test"])
            for source in (
                Source(str(corpus.location), query=query),
                Source(None, search_url, query),
            )
        )
        assert [each[:2] for each in indexed_] == [each[:2] for each in stored_]
        assert any(len(each.pairs) for each in indexed_) == (query != "nothing")
    assert indexed_[0].record["index"]["name"] == index.current().name
