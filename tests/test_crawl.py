"""`ysyry collect news`, against sites on loopback."""

import gzip
import sqlite3
import ssl
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import islice, pairwise

import pytest
import trustme
from kafka import KafkaConsumer, TopicPartition

from benchmarks import news_sites
from benchmarks.news_sites import marked_article, page, paragraphs, serve_list, sitemap
from benchmarks.web_server import Answer
from deploy.servers import free_port
from tests.stories import STORIES, line_pairs, story
from tests.support import stored, wait_for, write
from ysyry.core.errors import InputError
from ysyry.core.records import coalesced
from ysyry.langid import LanguageFilter
from ysyry.producers import messages
from ysyry.producers.web.addresses import is_public
from ysyry.producers.web.sites import choose_sites
from ysyry.storage.corpus import Corpus
from ysyry.stream_processors import embedded

pytestmark = pytest.mark.usefixtures("forked")

LONG_AGO = datetime(2024, 3, 5, 10, tzinfo=UTC)
NEWS = ("collect", "news", "--config", "sites.toml")


@pytest.fixture
def site(web, ysyry):
    server = web()
    declare(ysyry, server)
    return server


def declare(ysyry, server, start="/", extra=""):
    write(ysyry.folder / "sites.toml", f'[diario]\nstart = "{server.url}{start}"\n{extra}')


def turn(ysyry, *arguments, **options):
    return ysyry.json(*NEWS, "--once", *arguments, **options)[0]


def publish(server, count, first=0, time=LONG_AGO):
    """Numbered Guaraní articles, listed newest first on pages of ten."""
    for number in range(first, first + count):
        lines = [f"{line} {number}" for line in story("bridge", "gn")]
        server.pages[f"/gn/nota-{number}"] = marked_article(lines, time)
    numbers = reversed(range(first + count))
    serve_list(
        server, "/", {f"/gn/nota-{n}": f"Marandu pyahu ko ára pegua, papapy {n}" for n in numbers}
    )


def feed(items):
    nodes = "".join(
        f"<item><link>{url}</link><pubDate>{format_datetime(time)}</pubDate></item>"
        for url, time in items.items()
    )
    return Answer(
        f'<rss version="2.0"><channel>{nodes}</channel></rss>', kind="application/rss+xml"
    )


def redirect(target):
    return Answer(status=302, headers=(("Location", target),))


def articles_asked(server):
    return [path for path in server.take_paths() if "nota" in path]


def sentences(ysyry):
    return {(row["guarani"], row["spanish"]) for row in stored(ysyry.corpus, "sentence_pairs")}


def test_one_address_is_enough(ysyry, site):
    for code in ("gn", "es"):
        titles = {f"/{code}/{name}": story(name, code)[0] for name in STORIES}
        serve_list(site, f"/{code}/", titles)
        for day, name in enumerate(STORIES, start=20):
            title, *body = story(name, code)
            content = f"<h1>{title}</h1><div>{day}/03/2024 22:30</div>{paragraphs(body)}"
            site.pages[f"/{code}/{name}"] = page(title, content)
    site.pages["/"] = page("Diario", "<p>Bienvenidos</p>")
    report = turn(ysyry)
    assert (report["new"], report["problems"]) == (8, [])
    assert sentences(ysyry) == line_pairs(*STORIES)
    first = stored(ysyry.corpus, "articles")[0]
    assert first["id"] == first["url"] == f"{site.url}/es/bridge"
    assert (first["created_at"].isoformat(), first["utc_offset"]) == (
        "2024-03-21T01:30:00+00:00",
        -180,
    )
    assert all(request.agent.startswith("ysyry/") for request in site.asked)

    site.pages["/gn/nota"] = marked_article(["Marandu pyahu", *story("bridge", "gn")[2:]], LONG_AGO)
    site.pages["/gn/"] = site.pages["/gn/"].replace(
        "<span>", '<a href="/gn/nota">Pyahu</a><span>', 1
    )
    assert turn(ysyry)["new"] == 1


def test_later_turns_fetch_only_what_is_new(ysyry, site):
    declare(ysyry, site, extra="guarani = '^/gn/nota'")
    site.sends_etags = False
    publish(site, 45)
    assert turn(ysyry)["new"] == 45
    assert len(articles_asked(site)) == 45
    assert turn(ysyry)["new"] == 0
    assert site.take_paths() == ["/robots.txt", "/"]

    publish(site, 13, first=45)
    assert turn(ysyry)["new"] == 13
    assert len(site.take_paths()) == 1 + 3 + 13
    assert len(stored(ysyry.corpus)) == 58
    assert turn(ysyry, "--corpus", "another")["new"] == 58


def test_a_feed_does_not_hide_what_fell_off_it(ysyry, site):
    starts = f'["{site.url}/feed", "{site.url}/"]'
    write(ysyry.folder / "sites.toml", f"[diario]\nstart = {starts}\nguarani = '^/gn/nota'")
    for first, count in ((0, 20), (20, 25)):
        publish(site, count, first)
        newest = range(first + count - 10, first + count)
        site.pages["/feed"] = feed({f"{site.url}/gn/nota-{n}": LONG_AGO for n in newest})
        assert turn(ysyry)["new"] == count


def test_sitemaps_tell_of_edits(ysyry, site):
    declare(ysyry, site, extra="guarani = '^/gn/nota'")
    site.pages["/"] = page("Diario", "")
    site.pages["/robots.txt"] = Answer(f"Sitemap: {site.url}/index.xml", kind="text/plain")

    def edit(day, lines):
        site.pages["/gn/nota"] = marked_article(lines, LONG_AGO, "/old-address")
        listed = sitemap({f"{site.url}/gn/nota": day, f"{site.url}/deportes": day}).body.encode()
        site.pages["/a.xml.gz"] = Answer(gzip.compress(listed), kind="application/gzip")
        site.pages["/index.xml"] = sitemap({f"{site.url}/a.xml.gz": day}, "sitemap")

    site.pages["/old-address"] = redirect("/es/puente")
    site.pages["/es/puente"] = marked_article(story("bridge", "es"), LONG_AGO - timedelta(90))
    edit("2024-03-05", story("bridge", "gn"))
    assert turn(ysyry)["new"] == 2
    assert "/deportes" not in site.take_paths()
    assert sentences(ysyry) == line_pairs("bridge")
    turn(ysyry)
    assert not articles_asked(site)

    edit("2024-03-06", story("bridge", "gn")[:3])
    assert turn(ysyry)["changed"] == 1
    assert len(sentences(ysyry)) == 3


def test_recent_articles_are_looked_at_again(ysyry, site):
    publish(site, 3)
    publish(site, 2, first=3, time=datetime.now(UTC))
    turn(ysyry)
    [state] = (ysyry.folder / "state").glob("*.sqlite")
    with sqlite3.connect(state) as database:
        database.execute("UPDATE pages SET due = due - 7200")
    site.asked.clear()
    for number in (0, 4):
        site.pages[f"/gn/nota-{number}"] = site.pages[f"/gn/nota-{number}"].replace("850", "900")
    report = turn(ysyry)
    assert (report["changed"], report["unchanged"]) == (1, 1)
    assert sorted((r.path, r.status) for r in site.asked if "nota" in r.path) == [
        ("/gn/nota-3", 304),
        ("/gn/nota-4", 200),
    ]
    assert turn(ysyry, "--refresh")["changed"] == 1


def test_an_unmarked_link_to_the_original_is_tried(ysyry, site):
    declare(ysyry, site, "/feed", "guarani = '^/gn/'")
    links = "".join(
        f'<p><a href="/es/una-nota-{name}">{name}</a></p>' for name in ("library", "bridge")
    )
    title, *body = story("bridge", "gn")
    site.pages["/gn/nota"] = page(title, f"<h1>{title}</h1>{paragraphs(body)}{links}")
    site.pages["/feed"] = feed({f"{site.url}/gn/nota": LONG_AGO})
    for name in ("library", "bridge"):
        site.pages[f"/es/una-nota-{name}"] = marked_article(story(name, "es"), LONG_AGO)
    turn(ysyry)
    assert sentences(ysyry) == line_pairs("bridge")


def test_one_article_under_several_addresses_and_several_under_one_canonical(ysyry, site):
    head = '<link rel="canonical" href="/"></head>'
    for name in STORIES:
        html = marked_article(story(name, "gn"), LONG_AGO).replace("</head>", head)
        site.pages[f"/ver?id={name}"] = site.pages[f"/imprimir/{name}"] = html
    site.pages["/"] = sitemap(dict.fromkeys(site.url + path for path in site.pages))
    assert turn(ysyry)["new"] == 4
    assert all("/ver?id=" in row["id"] for row in stored(ysyry.corpus))


def test_it_resumes_after_a_kill(ysyry, site, daemon):
    publish(site, 40)
    is_stuck, may_go_on, stuck = threading.Event(), threading.Event(), site.pages["/gn/nota-15"]

    def hang(_):
        is_stuck.set()
        may_go_on.wait(120)
        return stuck

    site.pages["/gn/nota-15"] = hang
    crawler = daemon(*NEWS)
    assert is_stuck.wait(120)
    assert "another collector" in ysyry(*NEWS, "--once", status=1).stderr
    crawler.kill()
    # Its child may outlive it by a moment, and must get no further meanwhile.
    site.pages["/gn/nota-15"] = stuck
    turn(ysyry)
    may_go_on.set()
    assert len(stored(ysyry.corpus)) == 40
    assert len([path for path in articles_asked(site) if path != "/gn/nota-15"]) == 39


def test_the_schedule_and_a_clean_stop(ysyry, site, daemon):
    publish(site, 2)
    crawler = daemon(*NEWS, "--every", 1)
    wait_for(lambda: "new 2" in crawler.log())
    publish(site, 1, first=2)
    wait_for(lambda: "new 1" in crawler.log())
    assert crawler.stop() == 0
    assert len(stored(ysyry.corpus)) == 3


def test_articles_wait_on_disk_while_kafka_is_down(ysyry, site):
    publish(site, 3)
    assert "Kafka" in ysyry(*NEWS, "--once", "--kafka", f"127.0.0.1:{free_port()}", status=1).stderr
    [state] = (ysyry.folder / "state").glob("*.sqlite")
    with sqlite3.connect(state) as database:
        assert database.execute("SELECT count(*) FROM outbox").fetchone() == (3,)


@pytest.mark.parametrize(
    "shell",
    [
        "",
        "<p>Estamos renovando el sitio para usted. Vuelva pronto, que habrá novedades.</p>",
    ],
)
def test_a_redesign_is_a_counted_failure_that_names_the_site(ysyry, site, shell):
    declare(ysyry, site, extra="guarani = '^/gn/nota'")
    publish(site, 1)
    turn(ysyry)
    before = stored(ysyry.corpus)
    publish(site, 7, first=1)
    mended = dict(site.pages)
    for number in range(8):
        site.pages[f"/gn/nota-{number}"] = page(f"Nota {number}", f"<h1>Nota {number}</h1>{shell}")
    for _ in range(2):
        result = ysyry(*NEWS, "--once", "--refresh", status=1)
        assert "diario is not yielding: its latest articles have no body" in result.stderr
        assert f"empty_body {6 if shell else 8}" in result.stdout
    assert stored(ysyry.corpus) == before

    site.pages |= mended
    assert turn(ysyry, "--refresh")["problems"] == []
    assert len(stored(ysyry.corpus)) == 8


def test_a_site_that_stops_yielding_does_not_stop_the_others(ysyry, web):
    sound, barren, quiet, gone = (web() for _ in range(4))
    servers = {"sound": sound, "barren": barren, "quiet": quiet, "gone": gone}
    for server in servers.values():
        publish(server, 2)
    declared = "".join(
        f"[{name}]\nstart = '{server.url}'\nguarani = 'nota'\n" for name, server in servers.items()
    )
    write(ysyry.folder / "sites.toml", declared.replace("[quiet]", "[quiet]\nquiet_days = 1e-6"))
    ysyry(*NEWS, "--once")
    publish(sound, 1, first=2)
    barren.pages["/"] = page("Diario", "<div id='app'></div>")
    del gone.pages["/"]
    result = ysyry(*NEWS, "--once", status=1)
    named = [line.split()[0] for line in result.stderr.splitlines() if "is not yielding" in line]
    assert sorted(named) == ["barren", "gone", "quiet"]
    assert len(stored(ysyry.corpus)) == 9


def test_robots_txt_and_its_delay(ysyry, site):
    publish(site, 4)
    rules = "\ufeffUser-agent: ysyry\nDisallow: /gn/nota-1\nDisallow: /secret\nCrawl-delay: 0.3\n"
    site.pages["/robots.txt"] = redirect("/rules")
    site.pages["/rules"] = Answer(rules, kind="text/plain")
    site.pages["/gn/nota-2"] = redirect("/secret")
    report = turn(ysyry)
    assert (report["new"], report["failures"]["disallowed"]) == (2, 2)
    assert min(b.time - a.time for a, b in pairwise(site.asked[1:])) >= 0.3
    assert not {"/gn/nota-1", "/secret"} & set(site.take_paths())


def test_an_endless_crawl_delay_ends_the_sites_turn(ysyry, site):
    publish(site, 1)
    site.pages["/robots.txt"] = Answer("User-agent: *\nCrawl-delay: 86400\n", kind="text/plain")
    said = ysyry(*NEWS, "--once", status=1).stderr
    assert "Crawl-delay of 86400 s" in said
    assert "DEBUG" not in said
    assert site.take_paths() == ["/robots.txt"]


def test_a_failing_robots_txt_allows_nothing(ysyry, site):
    publish(site, 1)
    site.pages["/robots.txt"] = Answer(status=503)
    assert "robots.txt" in turn(ysyry, status=1)["problems"][0]
    assert set(site.take_paths()) == {"/robots.txt"}


def test_retry_after(ysyry, site):
    publish(site, 3)
    answers = iter([Answer(status=429, headers=(("Retry-After", "2"),)), site.pages["/gn/nota-2"]])
    site.pages["/gn/nota-2"] = lambda _: next(answers)
    tomorrow = format_datetime(datetime.now(UTC) + timedelta(1), usegmt=True)
    site.pages["/gn/nota-1"] = Answer(status=503, headers=(("Retry-After", tomorrow),))
    assert turn(ysyry, status=1)["new"] == 1
    [(refused, again)] = [pair for pair in pairwise(site.asked) if pair[0].status == 429]
    assert again.time - refused.time >= 2
    assert site.take_paths()[-1] == "/gn/nota-1"
    assert "rest" in turn(ysyry, status=1)["problems"][0]
    assert site.take_paths() == []


def test_a_failed_page_is_tried_again(ysyry, site):
    publish(site, 3)
    sound, site.pages["/gn/nota-1"] = site.pages["/gn/nota-1"], Answer(status=500)
    assert turn(ysyry)["failures"]["http_500"] == 1
    site.pages["/gn/nota-1"] = sound
    assert turn(ysyry)["new"] == 1


def test_it_stays_on_the_site_and_within_its_limits(ysyry, site, web):
    other = web()
    secret = write(ysyry.folder / "secret.html", marked_article(story("library", "gn"), LONG_AGO))
    publish(site, 6)
    links = [f"{other.url}/gn/nota", secret.as_uri(), "data:text/html,nota", "ftp://127.0.0.1/nota"]
    site.pages["/"] += "".join(f'<a href="{link}">Nota</a>' for link in links)
    large = b"<p>" + b"a" * 9 * 2**20
    site.pages |= {
        "/gn/nota-0": redirect(links[0]),
        "/gn/nota-1": redirect(links[1]),
        "/gn/nota-2": redirect("/gn/nota-2"),
        "/gn/nota-3": Answer(large),
        "/gn/nota-4": Answer(gzip.compress(large), headers=(("Content-Encoding", "gzip"),)),
    }
    declare(ysyry, site, extra="guarani = 'nota'")
    report = turn(ysyry, http_proxy=other.url)
    assert report["failures"] == {"off_site": 2, "redirect_loop": 1, "too_large": 2}
    assert (report["new"], other.asked) == (1, [])


def test_endless_pages_end(ysyry, site):
    def calendar(path):
        day = int(path.partition("=")[2] or 0)
        return page(
            "Agenda", f'<a href="/?day={day + 1}">Mañana</a><a href="/?page={day + 1}">»</a>'
        )

    site.pages["/"] = calendar
    assert turn(ysyry, status=1)["problems"] == ["no article was found"]
    assert len(site.asked) < 40


def test_a_public_name_may_not_lead_to_a_private_address(ysyry, web):
    server = web(host="diario.test")
    publish(server, 1)
    declare(ysyry, server)
    assert "private_address" in turn(ysyry, status=1)["problems"][0]
    assert server.asked == []
    declare(ysyry, server, extra="private = true\ndelay = 0")
    assert turn(ysyry)["new"] == 1


def test_which_addresses_are_public():
    private = (
        "127.0.0.1 10.1.2.3 169.254.0.9 100.64.0.1 0.0.0.0 ::1 fd00::1 ::ffff:10.0.0.1 224.0.0.1"
    )
    assert not any(map(is_public, private.split()))
    assert is_public("200.10.228.1")


def test_certificates_are_verified(ysyry, web):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(trusted := ysyry.folder / "authority.pem")
    for name, is_right in (("127.0.0.1", True), ("another.test", False)):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        publish(server := web(tls=context), 1)
        declare(ysyry, server)
        assert "certificate" in turn(ysyry, status=1)["problems"][0]
        turn(ysyry, status=int(not is_right), SSL_CERT_FILE=str(trusted))
        assert bool(server.asked) == is_right


def test_check_shows_and_stores_nothing(ysyry, site):
    publish(site, 30)
    shown = ysyry(*NEWS, "--check", "diario").stdout
    assert f"title (JSON-LD): {story('bridge', 'gn')[0]} 29" in shown
    assert "time (JSON-LD): 2024-03-05T07:00:00-03:00" in shown
    assert f"    {story('bridge', 'gn')[2]} 29" in shown
    assert len(articles_asked(site)) == 6
    assert sorted(path.name for path in ysyry.folder.iterdir()) == ["sites.toml"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[a]\nstarts = 'https://a.test'", "starts: unknown key; did you mean start?"),
        ("[a.com.py]\nstart = 'https://a.test'", "named in quotes"),
        ("[a]\nstart = 'a.test'", "site 'a', start: expected an address"),
        ("[a]\nstart = 'https://a.test'\nguarani = '('", "guarani: .*regular expression"),
        ("[a]\nstart = 'https://a.test'\nbody = 'div['", "body: not a CSS selector"),
        ("[a]\nstart = 'https://a.test'\ntimezone = 'Luque'", "unknown time zone"),
        ("[a]\nstart = https", "line 2"),
        (
            "[b]\nstart = 'https://a.test'",
            "no site is called 'a'; there are abc.com.py, spl.gov.py, b",
        ),
    ],
)
def test_a_wrong_declaration_is_explained(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        choose_sites(["a"], write(tmp_path / "sites.toml", content))


def published(group):
    topic, brokers = group.settings.topic, group.settings.brokers
    with closing(
        KafkaConsumer(bootstrap_servers=brokers, auto_offset_reset="earliest")
    ) as consumer:
        consumer.assign(
            parts := [TopicPartition(topic, n) for n in range(group.settings.partitions)]
        )
        records = islice(consumer, sum(consumer.end_offsets(parts).values()))
        return [messages.Message(f"{topic}/{r.partition}", r.offset, r.value) for r in records]


def test_the_public_news_through_kafka_and_without(ysyry, daemon, data, web, group, opensearch):
    linked, unlinked = web(), web()
    declared = news_sites.serve_linked(linked, news_sites.thesis_pairs(data))
    declared += news_sites.serve_unlinked(unlinked, news_sites.spl_articles(data))
    write(ysyry.folder / "sites.toml", declared)
    broker = group.settings.brokers
    ysyry(*NEWS, "--once", "--kafka", broker)
    workers = [daemon("worker", "--kafka", broker) for _ in range(2)]
    wait_for(lambda: all("reading" in worker.log() for worker in workers))
    wait_for(lambda: group.lag() == 0)
    assert [worker.stop() for worker in workers] == [0, 0]

    # Fetching every page again would take as long as all the rest.
    corpus = Corpus(ysyry.folder / "embedded", create=True)
    embedded.run(coalesced(messages.decode(published(group))), corpus, LanguageFilter())
    for table in ("documents", "articles", "article_pairs", "sentence_pairs"):
        assert stored(ysyry.corpus, table) == stored(corpus.location, table)
    [stats] = ysyry.json("stats")
    assert stats["pair_methods"]["link"] > 2600
    assert stats["pair_methods"]["date_hour"] > 900
    assert stats["sentence_pairs"] > 15_000

    ysyry("indexer", "--once", "--elasticsearch", opensearch)
    for back_end in ([], ["--elasticsearch", opensearch]):
        found = [
            ysyry.hits("sedeco", word, "--kind", "sentence_pair", *back_end)
            for word in ("traduciéndola", "apoukapy 1000")
        ]
        assert set(found[0]) & set(found[1])
