"""What is taken from a page, live or from a WARC file. The pages are model-written."""

import gzip
import json
import unicodedata
from io import BytesIO

import pytest
from scrapy.http import HtmlResponse
from warcio import StatusAndHeaders, WARCWriter

from benchmarks.news_sites import page, paragraphs
from tests.stories import line_pairs, story
from tests.support import read, stored, write
from ysyry.producers.web.pages import Page
from ysyry.producers.web.sites import Layout, shipped_sites

TITLE, *BODY = story("bridge", "gn")


def parsed(html, layout=None, url="https://diario.example/gn/nota", kind="text/html", **overrides):
    body = html.encode() if isinstance(html, str) else html
    response = HtmlResponse(url, body=body, headers={"Content-Type": kind})
    return Page(response, layout or Layout(**overrides))


def plain(extra="", head="", lines=(TITLE, *BODY)):
    return page(lines[0], f"<h1>{lines[0]}</h1>{extra}{paragraphs(lines[1:])}", head)


def linked_data(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("wrapper", ["article", "main", "section", "div"])
def test_each_paragraph_of_a_short_article_comes_once(count, wrapper):
    content = f"<{wrapper}><h1>{TITLE}</h1>{paragraphs(BODY[:count])}</{wrapper}>"
    found = parsed(page(TITLE, content))
    assert (found.title.value, found.body.value) == (TITLE, BODY[:count])


@pytest.mark.parametrize("unseen", ["<script>var a;</script>", "<aside>Lo más leído</aside>"])
def test_a_control_character_does_not_cost_the_page(unseen):
    content = f"<h1>{TITLE}</h1><div>{unseen}{BODY[0]}\x0b</div>{paragraphs(BODY[1:])}"
    assert parsed(page(TITLE, f"<article>{content}</article>")).body.value == BODY


def test_text_is_as_the_page_shows_it():
    decomposed = unicodedata.normalize("NFD", "Ko mitã ohayhu hag̃ua iñe'ẽ oñemoarandu ára ha ára.")
    content = (
        f"<article><header><h1>{TITLE}</h1></header><p>Ko\n<b>puen</b>te <!-- x -->tuicha &amp; "
        f"<a href='/x'>iporã</a>, ha heta tapicha ohasáta upérupi.<br>{decomposed}</p>"
        f"<script>var a;</script><p>{BODY[0]}</p><ul><li>{BODY[1]}</li><li>{BODY[2]}</li></ul>"
        f"<p>{decomposed}</p><aside><p>Lo más leído de la semana en el diario</p></aside></article>"
    )
    first = "Ko puente tuicha & iporã, ha heta tapicha ohasáta upérupi."
    assert parsed(page(TITLE, content)).body.value == [first, decomposed, *BODY, decomposed]


@pytest.mark.parametrize(
    ("kind", "head"),
    [
        ("text/html; charset=windows-1252", ""),
        ("text/html; charset=ISO-8859-1", ""),
        ("text/html", '<meta charset="windows-1252">'),
    ],
)
def test_windows_1252(kind, head):
    lines = ("Ñande ñe’ê", "“Iporã ko ára”, he’i Ñandeju – ha oho mombyry okárape.")
    found = parsed(plain(head=head, lines=lines).encode("cp1252"), kind=kind)
    assert (found.title.value, found.text) == lines


@pytest.mark.parametrize(
    ("extra", "head", "expected"),
    [
        ("<p>3 de setiembre del 2021</p>", "", "2021-09-03T00:00:00-04:00"),
        ("<div>12 de septiembre de 2025 - 01:00</div>", "", "2025-09-12T01:00:00-03:00"),
        ("<div>01 de Setiembre de 2018 19:46</div>", "", "2018-09-01T19:46:00-04:00"),
        ("<div>Publicado: 03/31/23 01:47:p. m.</div>", "", "2023-03-31T13:47:00-04:00"),
        ('<time datetime="2023-07-01 22:30">hoy</time>', "", "2023-07-01T22:30:00-04:00"),
        ('<time datetime="2025-07-01 22:30">hoy</time>', "", "2025-07-01T22:30:00-03:00"),
        (
            "",
            '<meta property="article:published_time" content="2025-07-02T01:30:00Z">',
            "2025-07-01T22:30:00-03:00",
        ),
        (
            "<div>5 de mayo de 2025, 08:15</div>",
            linked_data({"@graph": [1, {"@type": ["NewsArticle"], "datePublished": "2025-05-05"}]}),
            "2025-05-05T08:15:00-03:00",
        ),
        ("<div>03/04/23 10:00</div>", linked_data([None, "x"]) + linked_data(1)[:-12], None),
        ("<p>Ou 3 de mayo de 2020 jave.</p>", "", None),
    ],
)
def test_times(extra, head, expected):
    time = parsed(plain(extra, head + "</script>")).time.value
    assert (time and time.isoformat()) == expected


def test_todays_date_at_the_top_is_not_the_articles():
    content = f"<div>2 de enero de 2027</div><div>Clima</div><h1>{TITLE}</h1><div>13/02/2024</div>"
    found = parsed(page(TITLE, content + paragraphs(BODY)))
    assert (str(found.time.value.date()), found.body.value[-3:]) == ("2024-02-13", BODY)


@pytest.mark.parametrize(
    ("extra", "head", "method"),
    [
        ("", '<link rel="alternate" hreflang="es" href="/es/nota">', "hreflang"),
        (
            "",
            linked_data({"@type": "Article", "translationOfWork": {"url": "/es/nota"}}),
            "JSON-LD",
        ),
        ('<p>Leer la nota en español <a href="/es/nota">aquí</a></p>', "", "link text"),
        ('<a href="../es/nota?utm_source=x#top">Castellano</a>', "", "link text"),
        ('<div class="other"><a href="/es/nota">»</a></div>', "", "selector"),
    ],
)
def test_translations(extra, head, method):
    found = parsed(plain(extra, head), translation=".other")
    assert found.translations == (["https://diario.example/es/nota"], method)
    assert found.body.value == BODY


def test_links_that_are_no_translation():
    extra = '<a href="/curso">Curso de guaraní</a><a href="javascript:x()">Español</a>'
    head = '<link hreflang="es" href="/es/"><link hreflang="gn" href="/gn/nota/">'
    assert parsed(plain(extra, head)).translations.value == []


@pytest.mark.parametrize(
    ("name", "url", "content", "time"),
    [
        (
            "abc.com.py",
            "https://www.abc.com.py/especiales/remiandu/2025/09/12/puente/",
            f"<article><h1>{TITLE}</h1><div>12 de septiembre de 2025 - 01:00</div>"
            + paragraphs([BODY[0], "PUBLICIDAD", *BODY[1:], "Te puede interesar"]),
            "2025-09-12T01:00:00-03:00",
        ),
        (
            "spl.gov.py",
            "https://spl.gov.py/gn/index.php/marandukuera/puente",
            f"<h5 class='page-title'>{TITLE}</h5><p>Publicado: 03/04/23 10:47:a. m.</p>"
            f"<div class='section contenido_principal'>{paragraphs(BODY)}</div><p>Ambue mba'e</p>",
            "2023-03-04T10:47:00-03:00",
        ),
        (
            "spl.gov.py",
            "https://spl.gov.py/gn/2024/06/10/puente/",
            f"<main><h1>{TITLE}</h1>"
            + paragraphs([*BODY, "Compartir esta noticia", *story("library", "gn")]),
            "2024-06-10T00:00:00-04:00",
        ),
    ],
)
def test_the_shipped_declarations_on_pages_like_their_descriptions(name, url, content, time):
    site = shipped_sites()[name]
    found = parsed(page(TITLE, content), site, url)
    assert site.language_of(url) == "gn"
    assert (found.title.value, found.body.value, found.time.value.isoformat()) == (
        TITLE,
        BODY,
        time,
    )


def test_a_page_that_scripts_fill_has_only_its_linked_data():
    shell = f"<h1>{TITLE}</h1><div id='app'></div><noscript>Active JavaScript para leer</noscript>"
    assert parsed(page(TITLE, shell)).text == ""
    head = linked_data({"@type": "NewsArticle", "articleBody": "\n".join(BODY)})
    assert parsed(page(TITLE, shell, head)).body == (BODY, "JSON-LD")


@pytest.mark.parametrize("html", ["<p>a</p>" * 100_001, "a" * (8 * 2**20 + 1)], ids=len)
def test_limits(html):
    with pytest.raises(ValueError, match="over the limit"):
        parsed(html)


@pytest.mark.parametrize(
    "html", ["", "<", "<div>" * 5000 + "x", "\0\x01", "<html hidden>x"], ids=len
)
def test_broken_pages_give_nothing_or_their_text(html):
    found = parsed(html)
    assert found.text in ("", "x", "<")
    assert found.time.value is None


def warc(responses, compressed=False):
    writer = WARCWriter(output := BytesIO(), gzip=compressed)
    for url, body, status, headers in responses:
        http = StatusAndHeaders(status, list(headers.items()), "HTTP/1.1")
        dated = {"WARC-Date": "2024-03-09T00:00:00Z"}
        writer.write_record(
            writer.create_warc_record(
                url,
                "response",
                BytesIO(body),
                len(body),
                warc_headers_dict=dated,
                http_headers=http,
            )
        )
    return output.getvalue()


def captured(name, code):
    html = plain("<div>5 de marzo de 2024 10:00</div>", lines=story(name, code)).encode()
    return f"https://diario.example/{code}/{name}", html, "200 OK", {"Content-Type": "text/html"}


@pytest.mark.parametrize("compressed", [False, True])
def test_a_warc_file_is_paired(ysyry, compressed):
    url, html, status, headers = captured("bridge", "es")
    links = "".join(f"<h2><a href='/gn/{n}'>{BODY[n]}</a></h2>" for n in range(3))
    responses = [
        captured("bridge", "gn"),
        (url, gzip.compress(html), status, headers | {"Content-Encoding": "gzip"}),
        ("https://diario.example/gn/", page("Marandu", links).encode(), status, headers),
        ("https://diario.example/logo.png", b"\x89PNG", status, {"Content-Type": "image/png"}),
        ("https://diario.example/gone", html, "404 Not Found", headers),
    ]
    [tally] = ysyry.json("ingest", stdin=warc(responses, compressed))
    assert (tally["read"], tally["kept"], tally["drop_reasons"]) == (3, 2, {"empty": 1})
    pairs = stored(ysyry.corpus, "sentence_pairs")
    assert {(row["guarani"], row["spanish"]) for row in pairs} == line_pairs("bridge")
    assert ysyry.json("ingest", stdin=warc(responses, compressed))[0]["duplicate"] == 2


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda whole: whole[:-150], "bad_page"),
        (lambda whole: whole.replace(b"\r\n\r\nWARC/1.0", b"\r\n\r\nnoise"), "unreadable_file"),
    ],
)
def test_a_damaged_warc_file_keeps_what_is_sound(tmp_path, damage, reason):
    content = damage(warc([captured("bridge", "gn"), captured("library", "gn")]))
    posts, rejects = read(write(tmp_path / "crawl.warc", content))
    assert [post["title"] for post in posts] == [TITLE]
    assert [reject["reason"] for reject in rejects] == [reason]
