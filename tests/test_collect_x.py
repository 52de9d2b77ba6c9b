"""`ysyry collect x`, through tweepy, against a loopback server."""

import random
import time

import pytest

from benchmarks.web_server import Answer
from benchmarks.x_replay import Replay
from benchmarks.x_timeline import Timeline
from tests.services import XServer, as_json
from tests.support import GUARANI, SPANISH, stored, wait_for, write
from ysyry.langid import LanguageFilter
from ysyry.langid.wordlist import shipped_wordlist

pytestmark = pytest.mark.usefixtures("forked")

TOKEN = "AAAA-secret-token"
WORDS = shipped_wordlist().short_list


@pytest.fixture
def x(web, monkeypatch):
    monkeypatch.setenv("YSYRY_X_TOKEN", TOKEN)
    return XServer(web())


@pytest.fixture
def collect(ysyry, x):
    """With a list of two words, so that one turn draws them all."""
    write(ysyry.folder / "words.csv", "reime,20\nmba'e,20\n")
    return ("collect", "x", "--url", x.url, "--wordlist", "words.csv")


def publish(x, count, ago=3600):
    return {
        f"x:{x.timeline.add(f'{GUARANI[0]} & {n}', time.time() - ago - n, n % 5 == 0)}"
        for n in range(count)
    }


def test_killed_in_mid_search_it_buys_each_post_once(ysyry, daemon, x, collect):
    expected = publish(x, 450)
    x.timeline.add(f"{SPANISH} {SPANISH} con Reime", time.time() - 100, False)
    x.script = {
        1: as_json({"title": "Too Many Requests"}, 429, x_rate_limit_reset=int(time.time())),
        2: Answer("<html>", 503),
        3: as_json({"meta": {"result_count": 0, "next_token": str(2**63)}}),
    }
    arrived, released = x.hang_at(7)
    collector = daemon(*collect)
    assert arrived.wait(120)
    collector.kill()
    released.set()
    assert 0 < len(stored(ysyry.corpus)) < 450
    assert "429" in collector.log()

    [report] = ysyry.json(*collect, "--once")
    rows = stored(ysyry.corpus)
    assert {row["id"] for row in rows} == expected
    assert (len(x.timeline.bought), x.timeline.bought.total()) == (451, 451)
    assert sum(row["country"] == "PY" for row in rows) == 90
    assert all(" & " in row["text"] and row["author"] and row["licence"] for row in rows)
    # The page that was asked for at the kill may have been charged.
    assert report["month"] == {"dollars": 2.755, "posts": 551, "kept": 450, "cap": 10}
    assert {asked.authorization for asked in x.server.asked} == {f"Bearer {TOKEN}"}


def test_the_cap_holds_across_restarts_and_corpora(ysyry, x, collect):
    expected = publish(x, 300)
    for corpus in ("corpus", "corpus", "another"):
        result = ysyry(*collect, "--once", "--cap", 0.6, "--corpus", corpus)
        assert "$0.60 of this month's $0.60 bought 120 posts, 120 of them" in result.stdout
        assert "--cap" in result.stderr
    ysyry(*collect, "--once")
    assert {row["id"] for row in stored(ysyry.corpus)} == expected
    assert x.timeline.bought.total() == 300


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "YSYRY_X_TOKEN"), (402, "credit"), (403, "project")]
)
def test_a_refusal_says_what_to_do_and_never_shows_the_token(ysyry, x, collect, status, advice):
    x.script[1] = as_json({"detail": f"Bearer {TOKEN} is refused"}, status)
    result = ysyry(*collect, status=1)
    assert advice in result.stderr
    assert TOKEN not in result.stderr + result.stdout
    assert (len(x.requests), "$0.00 of" in result.stdout) == (1, True)


def test_a_token_that_is_absent_odd_or_would_travel_in_the_clear(ysyry, x, collect):
    assert "YSYRY_X_TOKEN" in ysyry(*collect, status=1, YSYRY_X_TOKEN="").stderr
    assert "secret" not in ysyry(*collect, status=1, YSYRY_X_TOKEN="secret\nmore").stderr
    in_the_clear = x.url.replace("127.0.0.1", "x.test")
    assert "https" in ysyry(*collect, "--url", in_the_clear, status=1).stderr
    assert x.requests == []


def test_a_stale_since_id_is_a_reported_gap(ysyry, daemon, x, collect):
    expected, x.reach = publish(x, 5), 7200
    collector = daemon(*collect)
    wait_for(lambda: x.timeline.bought.total() == 5)
    assert collector.stop() == 0
    assert collector.log().count("are missed") == 2
    assert {row["id"] for row in stored(ysyry.corpus)} == expected


@pytest.mark.parametrize("learns", [False, True])
def test_changing_the_words_skips_nothing_and_buys_nothing_twice(learns):
    chance, timeline = random.Random(1), Timeline()
    replay = Replay(timeline, cap=100)
    noisy = "guasu"
    good = [word for word in WORDS if word != noisy]
    moments = (replay.now + chance.uniform(-3000, 20_000) for _ in range(1200))
    wanted = {
        timeline.add(
            f"Oñembosarái {' '.join(chance.sample(good, 3))}", moment, chance.random() < 0.3
        )
        for moment in moments
    }
    for _ in range(2000):
        timeline.add(f"{SPANISH} en Ñu Guasu", replay.now + chance.uniform(0, 20_000), False)
    replay.run(LanguageFilter(), learns, 0, replay.now + 35_000)
    assert noisy in WORDS
    assert wanted <= set(timeline.bought)
    assert max(timeline.bought.values()) == 1
    assert len(timeline.bought) < 1500 if learns else len(timeline.bought) == 3200
