"""`ysyry collect bluesky`, `mastodon` and `wikipedia`, against loopback servers."""

import bz2
from contextlib import closing

import pytest

from benchmarks.web_server import Answer
from deploy.servers import free_port
from tests.relay import Relay
from tests.services import (
    V2,
    Jetstream,
    MastodonServer,
    Scripted,
    account,
    as_json,
    commit,
    wiki_dump,
    wiki_page,
)
from tests.support import GUARANI, SPANISH, stored, wait_for, write
from ysyry.core.errors import NoCorpusError
from ysyry.producers.files.wiki_dump import plain_text
from ysyry.storage.corpus import Corpus

pytestmark = pytest.mark.usefixtures("forked")


@pytest.fixture
def jetstream():
    with closing(Jetstream()) as server:
        yield server


def texts(ysyry):
    try:
        Corpus(ysyry.corpus)
    except NoCorpusError:
        return {}
    return {row["id"]: row["text"] for row in stored(ysyry.corpus)}


def uri(did, key):
    return f"at://{did}/app.bsky.feed.post/{key}"


@pytest.mark.parametrize("path", ["", V2])
def test_bluesky_through_disconnects_and_a_kill(ysyry, daemon, jetstream, path):
    command = ("collect", "bluesky", "--url", jetstream.url + path, "--back", 1)
    expected = {uri("did:plc:ana", n): f"{GUARANI[n % 4]} {n}" for n in range(300)}
    for n, text in enumerate(expected.values()):
        jetstream.emit(commit("did:plc:ana", str(n), text), ago=30 - n / 20)
        jetstream.emit(commit("did:plc:eva", str(n), SPANISH), ago=30 - n / 20)
    jetstream.emit(commit("did:plc:gone", "1", GUARANI[0]))
    jetstream.drops = [250]
    collector = daemon(*command)
    wait_for(lambda: len(texts(ysyry)) == 301)
    collector.kill()

    for event in (
        commit("did:plc:ana", "0", operation="delete"),
        commit("did:plc:eva", "0", operation="delete"),
        commit("did:plc:ana", "1", GUARANI[3], "update"),
        commit("did:plc:ana", "brief", GUARANI[0]),
        commit("did:plc:ana", "brief", operation="delete"),
        account("did:plc:ana", "deactivated"),
        account("did:plc:gone", "deleted"),
    ):
        jetstream.emit(event)
    del expected[uri("did:plc:ana", 0)]
    expected[uri("did:plc:ana", 1)] = GUARANI[3]
    collector = daemon(*command)
    wait_for(lambda: texts(ysyry) == expected)
    assert collector.stop() == 0
    assert "cannot be replayed" not in collector.log()
    assert len(stored(ysyry.corpus, "deletions")) == 2
    assert jetstream.cursors[1] == 250 if path else jetstream.cursors[1] > jetstream.cursors[0]
    row = stored(ysyry.corpus)[0]
    assert row["url"] == "https://bsky.app/profile/did:plc:ana/post/1"
    assert (row["source"], "ana" in row["author"]) == ("bluesky", False)


@pytest.mark.parametrize("path", ["", V2])
def test_bluesky_says_when_a_gap_cannot_be_replayed(ysyry, daemon, jetstream, path):
    command = ("collect", "bluesky", "--url", jetstream.url + path, "--back", 49)
    jetstream.emit(commit("did:plc:ana", "1", GUARANI[0]), ago=48 * 3600)
    collector = daemon(*command)
    wait_for(lambda: texts(ysyry))
    assert collector.stop() == 0
    jetstream.emit(commit("did:plc:ana", "2", GUARANI[1]), ago=40 * 3600)
    jetstream.emit(commit("did:plc:ana", "3", GUARANI[2]), ago=36 * 3600)
    jetstream.emit(commit("did:plc:eva", "4", SPANISH), ago=-600)
    jetstream.floor = 2
    assert "12.0 hours cannot be replayed" in ysyry(*command, "--once").stderr
    assert list(texts(ysyry).values()) == [GUARANI[0], GUARANI[2]]


def test_while_kafka_is_down_a_collector_waits_and_loses_nothing(ysyry, daemon, jetstream, group):
    for n in range(50):
        jetstream.emit(commit("did:plc:ana", str(n), GUARANI[0]), ago=5)
    port = free_port()
    command = ("collect", "bluesky", "--url", jetstream.url, "--back", 1)
    collector = daemon(*command, "--kafka", f"127.0.0.1:{port}")
    wait_for(lambda: "The records wait on disk" in collector.log())
    jetstream.emit(commit("did:plc:ana", "0", operation="delete"))
    worker = daemon("worker", "--kafka", group.settings.brokers)
    with closing(Relay(port, group.settings.brokers)):
        wait_for(lambda: len(texts(ysyry)) == 49 and uri("did:plc:ana", 0) not in texts(ysyry))
    assert [collector.stop(), worker.stop()] == [0, 0]


def test_mastodon_through_limits_and_a_kill(ysyry, daemon, web):
    first, second = MastodonServer(web()), MastodonServer(web())
    expected = {first.post(f"<p>{GUARANI[1]} {n}</p>"): f"{GUARANI[1]} {n}" for n in range(100)}
    second.statuses = first.statuses[:5]
    html = (
        f'<p><a href="/@eva">@<span>eva</span></a> {GUARANI[1]} &amp; &lt;b&gt;<br>{GUARANI[3]}</p>'
        '<p><a><span class="invisible">https://</span>a.example/ñe</a></p>'
    )
    shown = f"Marandu\n@eva {GUARANI[1]} & <b>\n{GUARANI[3]}\nhttps://a.example/ñe"
    expected[second.post(html, spoiler_text="Marandu")] = shown
    for refusal in ({"noindex": True}, {"indexable": False}, {"note": "#<span>NoBot</span>"}):
        second.post(GUARANI[0], refusal)
    second.post(GUARANI[0], visibility="unlisted")
    second.post(5)
    first.script = {2: as_json({}, 429, Retry_After=1), 3: Answer("[{", cut_at=1)}
    arrived, released = first.hang_at(5)
    command = ("collect", "mastodon", first.url, second.url, "--back", 1)
    collector = daemon(*command, YSYRY_MASTODON_TOKENS=f"{second.server.name}=secret")
    assert arrived.wait(120)
    collector.kill()
    released.set()

    [report] = ysyry.json(*command, "--once")
    assert texts(ysyry) == expected
    assert report["read"] == 20
    assert first.server.asked[2].time - first.server.asked[1].time >= 1
    assert [s.server.asked[0].authorization for s in (first, second)] == [None, "Bearer secret"]
    [stats] = ysyry.json("stats")
    assert stats["reject_reasons"] == {"bad_json": 1}
    assert "mastodon" in stats["last_success"]
    ysyry("forget", "--author", f"@Ana@{second.server.name}")
    assert shown not in texts(ysyry).values()


def test_one_closed_instance_does_not_stop_the_others(ysyry, web):
    closed, sound = MastodonServer(web()), MastodonServer(web())
    closed.script[1] = as_json({"error": "This method requires an authenticated user"}, 422)
    sound.post(GUARANI[0])
    result = ysyry("collect", "mastodon", closed.url, sound.url, "--once", status=1)
    assert f"YSYRY_MASTODON_TOKENS, as {closed.server.name}=TOKEN" in result.stderr
    assert list(texts(ysyry).values()) == [GUARANI[0]]


class DumpServer(Scripted):
    def answer(self, _):
        return Answer(self.dump, kind="application/octet-stream")


def test_wikipedia_through_a_broken_download_a_kill_and_a_new_dump(ysyry, daemon, web):
    server = DumpServer(web(), "/dump.xml.bz2")
    pages = {n: wiki_page(n, f"'''{GUARANI[n % 4]}''' [[Y|{n}]]") for n in range(1, 2001)}
    pages[7] = wiki_page(7, GUARANI[0], namespace=1)
    pages[8] = wiki_page(8, f"#REDIRECCIÓN [[{GUARANI[0]}]]", extra='<redirect title="Y"/>')
    whole = wiki_dump(pages.values())
    # In several streams, as Wikimedia's are, so that a part of it can be read.
    server.dump = b"".join(bz2.compress(whole[at : at + 9000]) for at in range(0, len(whole), 9000))
    server.script[1] = server.answer(None)._replace(cut_at=len(server.dump) * 3 // 4)
    arrived, released = server.hang_at(2)
    command = ("collect", "wikipedia", "--dump", f"{server.url}/dump.xml.bz2")
    collector = daemon(*command)
    assert arrived.wait(120)
    collector.kill()
    released.set()
    done = len(texts(ysyry))
    assert 0 < done < 1998
    assert ysyry.json(*command, "--once")[0]["read"] == 1998 - done
    expected = {f"gnwiki:{n}": f"{GUARANI[n % 4]} {n}" for n in pages if n not in (7, 8)}
    assert texts(ysyry) == expected
    assert ysyry.json(*command, "--once")[0]["read"] == 0

    later, page = "2025-01-01T00:00:00Z", "\n\n".join([f"{SPANISH}. " * 6, GUARANI[1]])
    pages |= {
        1: wiki_page(1, page, later),
        2: wiki_page(2, SPANISH, later),
        3: wiki_page(3, "#REDIRECT [[Y]]", later),
    }
    del pages[4]
    server.dump = wiki_dump(pages.values())
    ysyry(*command, "--once")
    old = write(ysyry.folder / "old.xml.bz2", bz2.compress(whole))
    assert ysyry.json("collect", "wikipedia", "--dump", old)[0]["kept"] == 0
    assert texts(ysyry).keys() == expected.keys() - {"gnwiki:2", "gnwiki:3", "gnwiki:4"}
    row = stored(ysyry.corpus)[0]
    assert (row["title"], row["excerpt"], row["licence"]) == (
        "Kuatia 1",
        GUARANI[1],
        "CC BY-SA 4.0",
    )
    assert row["url"] == "https://gn.wikipedia.org/wiki/Kuatia_1"
    assert not (ysyry.corpus / "articles").exists()


def test_wiki_markup():
    markup = (
        "__NOTOC__{{Táva|réra=[[Luque]]}}\n[[Archivo:A.jpg|thumb|Ta'anga [[Luque]]]]\n"
        "'''Luque''' ({{IPA|x}}) ha'e peteĩ [[Táva|táva]]<ref name=a>Fuente</ref> tuicha.<!---->\n"
        "== Tembiasa ==\n* Peteĩ&nbsp;[https://a.example mba'e]<br>ha ''mokõi\n"
        '{| class="wikitable"\n|-\n| 1 || 2\n|}\n[[Category:Táva]]\n[[es:Luque]]'
    )
    assert plain_text(markup) == "Luque ha'e peteĩ táva tuicha.\nPeteĩ mba'e\nha mokõi"


def test_a_source_that_stays_down_ends_a_single_run(ysyry):
    result = ysyry(
        "collect", "bluesky", "--url", f"ws://127.0.0.1:{free_port()}", "--once", status=1
    )
    assert result.stderr.count("trying again") == 4
