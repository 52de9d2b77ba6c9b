"""`ysyry discover`, against sites and a search server on loopback."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from benchmarks.news_sites import page, paragraphs
from benchmarks.web_server import Answer
from tests.stories import STORIES, story
from tests.support import stored, write
from ysyry.langid.wordlist import shipped_wordlist
from ysyry.producers.web.seeds import search_seeds

pytestmark = pytest.mark.usefixtures("forked")


def fill(server, texts):
    """A home page that links to a page for each path."""
    for path, lines in texts.items():
        server.pages[path] = page("Página", f"<article>{paragraphs(lines)}</article>")
    server.pages["/"] = page("Inicio", "".join(f'<a href="{path}">Ver</a>' for path in texts))
    return server


def numbered(code, count):
    return {f"/p{n}": [f"{line} {n}" for line in story("bridge", code)[1:]] for n in range(count)}


def test_domains_are_ranked_and_only_guarani_is_kept(ysyry, web):
    spanish = [line for name in STORIES for line in story(name, "es")[1:]]
    quoted = story("library", "gn")[2]
    both = fill(
        web(), {f"/{c}-{name}": story(name, c)[1:] for name in STORIES for c in ("gn", "es")}
    )
    little = fill(web(), numbered("es", 3) | {"/cita": [*spanish, quoted]})
    none, unlisted = fill(web(), numbered("es", 2)), web()
    none.pages["/"] += f'<a href="{unlisted.url}/">Guaraní</a>'
    write(
        ysyry.folder / "seeds.txt",
        f"\ufeff# Seeds\r\n{none.url}\r\n\r\n {little.url}/ \r\n{both.url}",
    )

    ranking = ysyry.json("discover", "--seeds", "seeds.txt")
    assert [(row["domain"], row["guarani_pages"], row["bilingual"]) for row in ranking] == [
        (both.name, 4, True),
        (little.name, 1, False),
        (none.name, 0, False),
    ]
    expected = {quoted, *("\n".join(story(name, "gn")[1:]) for name in STORIES)}
    assert {row["text"] for row in stored(ysyry.corpus)} == expected
    assert unlisted.asked == []
    assert not (ysyry.corpus / "articles").exists()

    both.asked.clear()
    again = ysyry("discover", "--seeds", "seeds.txt").stdout.splitlines()
    assert again[1].split("\t")[::5] == [both.name, "yes"]
    assert not [request for request in both.asked if request.status == 200]


def test_fifty_pages_a_domain_with_the_promising_ones_first(ysyry, web):
    server = fill(web(), numbered("es", 120) | {"/seccion-guarani": story("bridge", "gn")[1:]})
    for _ in range(2):
        [row] = ysyry.json("discover", server.url)
        assert row["guarani_pages"] == 1
    assert len(set(server.take_paths()) - {"/robots.txt"}) == 50


def test_a_whole_site_is_taken_to_any_depth(ysyry, web):
    server = web()
    for number, lines in enumerate(numbered("gn", 70).values()):
        links = f'<a href="/gn/{number + 1}">Upéi</a><a href="/en/{number}">English</a>'
        server.pages[f"/gn/{number}"] = page("Aranduka", paragraphs(lines) + links)
    ysyry("discover", f"{server.url}/gn/0", "--pages", 0, "--match", r"/gn/\d")
    assert len(stored(ysyry.corpus)) == 70
    assert not [path for path in server.take_paths() if path.startswith("/en")]


def test_seeds_from_a_search(ysyry, web):
    search, wanted, other = web(), fill(web(host="a.test"), numbered("gn", 2)), web()
    results = [{"url": f"{wanted.url}/p0"}, {"url": other.url}, {"url": "file:///x"}, {}, 1]
    search.pages["/search"] = lambda _: Answer(json.dumps({"results": results}))
    arguments = ("discover", "--search", search.url, "--queries", 3, "--delay", 0)

    assert ysyry(*arguments, status=1).stderr.count("private_address") == 2
    assert wanted.asked == other.asked == []
    queries = [parse_qs(urlsplit(path).query)["q"][0] for path in search.take_paths()]
    assert len(set(queries)) == 3
    assert set(" ".join(queries).split()) <= set(shipped_wordlist().short_list)

    [row] = ysyry.json(*arguments, "--tld", ".test", "--allow-private")
    assert (row["domain"], row["guarani_pages"], other.asked) == (wanted.name, 2, [])
    assert "site%3A.test" in search.take_paths()[0]


def test_a_search_may_answer_in_chunks(web):
    pieces = ['{"results": [{"url": ', '"https://a.test/"}]}', ""]
    chunked = "".join(f"{len(piece):x}\r\n{piece}\r\n" for piece in pieces)
    search = web()
    search.pages["/search"] = lambda _: Answer(chunked, headers=(("Transfer-Encoding", "chunked"),))
    assert list(search_seeds(search.url, 1, None, 0)) == ["https://a.test/"]


def test_wrong_seeds_are_explained(ysyry, web):
    write(ysyry.folder / "seeds.txt", "a.test\nmis sitios favoritos\n")
    assert "seeds.txt, line 2" in ysyry("discover", "--seeds", "seeds.txt", status=1).stderr
    assert "no seed under .py" in ysyry("discover", "a.test", "--tld", "py", status=1).stderr
    search = web()
    search.pages["/search"] = lambda _: Answer(status=403)
    assert "search.formats" in ysyry("discover", "--search", search.url, status=1).stderr
