"""The manual's commands, Python and links, against the product."""

import json
import re
import shlex
import subprocess
import sys

import click
import pytest

from benchmarks.web_server import Answer
from tests.support import GUARANI, ROOT, SPANISH, ingest, numbered_posts, stored, write
from ysyry.app.cli import cli

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need what the page has the user make first, and have tests of their own.
NOT_ALONE = ("adding-a-source.md", "translation.md")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def test_each_command_and_option_exists():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    typed = [found for line in lines for found in re.findall(r"(?<![/\w=])ysyry ([^|&<>#]*)", line)]
    assert len(typed) > 50
    for words in (shlex.split(each) for each in typed if not each.startswith(("-", "ysyry."))):
        command = cli
        while isinstance(command, click.Group) and words:
            command = command.commands[words.pop(0)]
        # The parser alone, which refuses an unknown option and opens no file.
        command.make_parser(click.Context(command)).parse_args(words)


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_the_python_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ingest(tmp_path / "corpus", numbered_posts(3), tmp_path)
    names = {}
    for page in (page for page in PAGES if page.name not in NOT_ALONE):
        for block in blocks(page, "python"):
            exec(compile(block, page.name, "exec"), names)
    assert len(names["documents"]) == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], target


def test_the_example_source_collects_and_resumes(web, tmp_path):
    source, command = blocks(ROOT / "docs" / "adding-a-source.md", "python")
    write(tmp_path / "forum.py", source)
    program = (
        "from ysyry.app import cli, collect_commands; from ysyry.producers import live;"
        f"live.__path__.append('.'); exec({command!r}, vars(collect_commands)); cli.main()"
    )
    posts = [{"number": n, "body": text} for n, text in enumerate([SPANISH, *GUARANI], start=1)]
    server = web()
    server.pages["/posts"] = lambda path: Answer(json.dumps(posts[int(path.split("=")[1]) :][:2]))
    for _ in range(2):
        arguments = [sys.executable, "-c", program, "collect", "forum", server.url, "--once"]
        subprocess.run(arguments, cwd=tmp_path, check=True)
    assert [row["id"] for row in stored(tmp_path / "corpus")] == [f"forum:{n}" for n in range(2, 6)]
    assert [path[-1] for path in server.take_paths()] == list("02455")
