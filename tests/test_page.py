"""The web page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.stories import STORIES, article
from tests.support import DOUBTFUL, GUARANI, SPANISH, ingest, numbered_posts, stored, unavailable

pytestmark = pytest.mark.usefixtures("forked")

MARKUP = f"😂 {GUARANI[0]} <script>document.title='x'</script><img src=/x onerror=alert(1)>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("Chromium is not on PATH")
    no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, no_names])


@pytest.fixture
def page(browser, ysyry):
    records = [
        *numbered_posts(100),
        {"id": "markup", "text": MARKUP, "url": "javascript:alert(1)", "source": "<i>radio"},
        *({"id": name, "text": text} for name, text in DOUBTFUL.items()),
        *(article(name, code) for name in STORIES for code in ("gn", "es")),
        *(
            article(name, code, "2020-01-01", url=f"https://b.example/{code}")
            for name, code in (("bridge", "gn"), ("library", "es"))
        ),
        {"text": SPANISH},
    ]
    ingest(ysyry.corpus, records, ysyry.folder)
    page = browser.new_page(locale="es-PY")
    expect.set_options(timeout=60_000)
    errors, page.asked = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: errors.append(dialog))
    page.on("request", lambda request: page.asked.append(request.url))
    yield page
    page.close()
    assert errors == []


def test_searching_identifying_and_the_charts(page, serve):
    url, _ = serve()
    page.goto(url)
    page.get_by_label("Palabras, o una").fill("reime")
    page.keyboard.press("Enter")
    expect(page.locator("#total")).to_have_text("Resultados: 26")
    expect(page.locator("#results mark.tag-gn")).to_have_count(20)
    page.get_by_role("button", name="Mostrar más").click()
    expect(page.locator("#results article")).to_have_count(26)

    page.get_by_role("button", name="<i>radio").click()
    expect(page.locator("#results .text")).to_have_text([MARKUP])
    expect(page.locator("#results :is(a, img, script)")).to_have_count(0)
    page.go_back()
    page.get_by_text("Concordancia").click()
    expect(page.locator(".line .keyword")).to_have_text(["reime"] * 26)
    page.get_by_role("button", name="English").click()
    page.reload()
    page.get_by_text("Words", exact=True).click()
    expect(page.locator("#results tr").first).to_contain_text("26")

    page.goto(f"{url}/#search?as=pairs")
    page.get_by_label("In the Spanish").fill("metros")
    page.keyboard.press("Enter")
    expect(page.locator("#results .sides > div")).to_have_text(
        [side[2] for side in STORIES["bridge"]]
    )

    page.get_by_role("link", name="Identify").click()
    page.locator("#trial").fill("😂 Qué pio te pasa")
    expect(page.locator("#verdict .tag-gn")).to_have_text(["pio"])
    expect(page.locator("#verdict .text")).to_have_text("😂 Qué pio te pasa")
    expect(page.locator("#verdict b")).to_have_text("Jopara")

    page.get_by_role("link", name="Corpus").click()
    expect(page.locator("#charts svg")).to_have_count(3)
    expect(page.locator("#charts")).to_contain_text("not_guarani")
    page.set_viewport_size({"width": 340, "height": 700})
    for view in ("search?q=reime&as=concordance", "search?as=pairs", "review", "corpus"):
        page.goto(f"{url}/#{view}")
        page.reload(wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") == 340, view
    assert all(address.startswith(url) for address in page.asked)


def test_reviewing_by_keyboard_behind_a_token(ysyry, page, serve):
    url, server = serve(YSYRY_TOKEN="sixteen characters")
    page.goto(f"{url}/#review")
    page.get_by_label("Clave de acceso").fill("sixteen characters")
    page.keyboard.press("Enter")
    expect(page.locator("#waiting")).to_have_text("Pendientes: 2")
    for key in ("3", "ArrowLeft", "2", "2"):
        page.keyboard.press(key)
    expect(page.locator("#subject")).to_have_text("No queda nada por revisar aquí.")
    reviewed = {row["id"]: row["label"] for row in stored(ysyry.corpus) if row["reviewed_label"]}
    assert reviewed == {"kept": "jopara", "missed": "jopara"}

    page.get_by_text("Pares de artículos").click()
    expect(page.locator("#subject h3")).to_have_count(2)
    page.keyboard.press("2")
    expect(page.locator("#subject")).to_have_text("No queda nada por revisar aquí.")
    server.kill()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("no responde")
    expect(page.locator("#verdicts [aria-pressed=true]")).to_contain_text("No se traducen")


def test_another_sites_page_can_neither_read_nor_change_anything(ysyry, page, serve, web):
    url, _ = serve()
    (other := web()).pages["/"] = "<p>Otro sitio"
    page.goto(other.url)
    attempts = """url => Promise.all([
        fetch(url + "/search"),
        fetch(url + "/reviews", {method: "POST", mode: "no-cors",
            body: '{"kind": "document", "ids": ["p1"], "verdict": "other"}'}),
    ].map(sent => sent.then(answer => answer.text(), () => "")))"""
    assert page.evaluate(attempts, url) == ["", ""]
    assert not (ysyry.corpus / "reviews").exists()
