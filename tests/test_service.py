"""`ysyry serve`, over real HTTP, and the commands that give the same views."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.stories import STORIES, article
from tests.support import GUARANI, SPANISH, ingest, numbered_posts, wait_for
from tests.watched import Watched, hanging
from ysyry.langid import identify

pytestmark = pytest.mark.usefixtures("forked")

TEXT = "😂 Mba’e pio querés, che MBA'E porã"
TOKEN = "sixteen characters"


@pytest.fixture
def filled(ysyry):
    news = [article(name, code) for name in STORIES for code in ("gn", "es")]
    ingest(ysyry.corpus, [{"id": "a", "text": TEXT}, *numbered_posts(40), *news], ysyry.folder)


def test_the_identifier_needs_no_corpus_and_explains_bad_requests(ysyry, serve):
    url, server = serve()
    texts = [*GUARANI, SPANISH, "", None]
    results = requests.post(f"{url}/identify", json={"texts": texts}).json()["results"]
    assert [result["label"] for result in results] == identify(texts)["label"].to_pylist()
    assert requests.post(f"{url}/identify", json={"text": GUARANI[0]}).json() == results[0]
    assert (
        requests.post(f"{url}/identify", json={"texts": [], "tokens": True}).json()["results"] == []
    )
    tokens = requests.post(f"{url}/identify", json={"text": TEXT, "tokens": True}).json()["tokens"]
    assert [(TEXT[t["start"] : t["end"]], t["tag"]) for t in tokens[2:4]] == [
        ("pio", "gn"),
        ("querés", "es"),
    ]

    def refusal(body):
        response = requests.post(
            f"{url}/identify", body, headers={"Content-Type": "application/json"}
        )
        assert len(response.text) < 400
        return response.status_code

    too_many = json.dumps({"texts": [1] * 100_001})
    for body in (
        "{",
        "{}",
        '{"txt": "a"}',
        '{"text": "\\ud800"}',
        '{"texts": ["\\ud800"]}',
        too_many,
    ):
        assert refusal(body) == 422, body[:30]
    assert refusal("[" * 100_000) in (400, 422)
    assert refusal(b" " * (16 * 2**20 + 1)) == refusal(iter([b" " * 2**20] * 17)) == 413

    assert "no corpus" in requests.get(f"{url}/search?q=a").json()["detail"]
    ingest(ysyry.corpus, numbered_posts(4), ysyry.folder)
    assert requests.get(f"{url}/search?q=reime").json()["total"] == 1
    ingest(ysyry.corpus, numbered_posts(8), ysyry.folder)
    ysyry("forget", "p0")
    assert [hit["id"] for hit in requests.get(f"{url}/search?q=reime").json()["hits"]] == ["p4"]
    assert "/concordance" in requests.get(f"{url}/openapi.json").json()["paths"]
    assert server.stop() == 0
    assert "Traceback" not in server.log()


@pytest.mark.usefixtures("filled")
def test_the_views_are_alike_on_both_back_ends_and_on_the_command_line(ysyry, serve, opensearch):
    ysyry("indexer", "--once", "--elasticsearch", opensearch)
    urls = [serve()[0], serve("--elasticsearch", opensearch)[0]]

    def get(path, **asked):
        first, second = (requests.get(f"{url}/{path}", asked).json() for url in urls)
        assert first == second
        return first

    [hit] = get("search", q='mbae "pio queres"', snippet=8)["hits"]
    assert [TEXT[a:b] for a, b in hit["highlights"]["text"]] == ["Mba’e", "pio querés", "MBA'E"]
    assert "".join(part["text"] for part in hit.pop("segments")["text"]) == "😂 Mba’e pio … "
    assert ysyry.json("search", 'mbae "pio queres"', "--highlights") == [hit]
    assert "⟦pio querés⟧" in ysyry("search", '"pio queres"', "--highlights").stdout

    lines = get("concordance", q="mbae pio", width=9)["lines"]
    assert [(line["left"], line["keyword"], line["right"]) for line in lines][::2] == [
        ("😂 ", "Mba’e", " pio"),
        ("che ", "MBA'E", " porã"),
    ]
    assert ysyry.json("concordance", "mbae", "pio", "--width", 9) == lines
    ordered = ysyry.json("concordance", "mbae", "pio", "--sort", "right")
    assert [line["keyword"] for line in ordered] == ["Mba’e", "MBA'E", "pio"]

    [pair] = get("search", guarani="puente", spanish="metros")["hits"]
    assert [len(spans) for spans in pair["highlights"].values()] == [1, 1]
    assert ysyry.hits("--guarani", "puente", "--spanish", "metros") == [pair["id"]]
    page = get("search", q="puente", limit=0)
    assert ysyry.json("search", "puente", "--facets") == [{"total": 3, **page["facets"]}]

    counts = get("frequencies", q="mbae", limit=1)
    assert counts["words"] == [{"word": "mba'e", "count": 12, "documents": 11}]
    assert ysyry.json("frequencies", "mbae", "--limit", 1) == counts["words"]
    assert get("frequencies", q="mbae", folded=True)["words"][0]["word"] == "mbae"
    stats = requests.get(f"{urls[0]}/stats").json()
    assert stats["growth"]["source"] == [
        {"day": "2024-03-05", "value": "file", "count": 4},
        {"day": None, "value": "file", "count": 41},
    ]
    for bad in (
        {"after": "x"},
        {"since": "ayer"},
        {"limit": 1001},
        {"q": "a " * 600},
        {"lable": "gn"},
    ):
        assert requests.get(f"{urls[0]}/search", bad).status_code == 422


@pytest.mark.usefixtures("filled")
def test_who_may_ask(ysyry, serve):
    url, _ = serve()
    decision = {"kind": "document", "ids": ["a"], "verdict": "other"}
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ):
        assert requests.get(f"{url}/search", headers=headers).status_code == 403
        assert requests.post(f"{url}/reviews", json=decision, headers=headers).status_code == 403
    assert requests.post(f"{url}/reviews", json.dumps(decision)).status_code == 415
    assert not (ysyry.corpus / "reviews").exists()
    assert requests.post(f"{url}/reviews", json=decision | {"ids": ["b"]}).status_code == 404
    assert requests.post(f"{url}/reviews", json=decision | {"verdict": "right"}).status_code == 422
    assert requests.post(f"{url}/reviews", json=decision, headers={"Origin": url}).ok

    assert "YSYRY_TOKEN" in ysyry("serve", "--host", "0.0.0.0", status=1).stderr
    assert "short" not in ysyry("serve", status=1, YSYRY_TOKEN="short").stderr.replace(
        "too_short", ""
    )
    url, _ = serve(YSYRY_TOKEN=TOKEN)
    for token, status in ((None, 401), ("Bearer wrong", 401), (f"Bearer {TOKEN}", 200)):
        headers = {"Authorization": token, "Host": "corpus.example"}
        assert requests.get(f"{url}/stats", headers=headers).status_code == status


def test_health_is_told_while_no_request_would_get_a_thread(ysyry, daemon):
    ingest(ysyry.corpus, numbered_posts(4), ysyry.folder)
    # Long enough that the test is over before the service gives itself up.
    service = Watched(daemon, "serve", "--port", 0, YSYRY_STALL_SECONDS="8")
    service.await_ready()
    url = re.search(r"serving on (http://[\d.:]+)", service.daemon.log())[1]
    # Starlette's pool has 40 threads.
    with ThreadPoolExecutor(50) as clients, hanging(ysyry.corpus):
        asked = [clients.submit(requests.get, f"{url}/stats", timeout=90) for _ in range(50)]
        service.await_stuck("service")
        assert not any(request.done() for request in asked)
    assert {request.result().status_code for request in asked} == {200}
    wait_for(lambda: not service.problems("/healthz"))
