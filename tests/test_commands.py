"""The command line, with no servers."""

import gzip
import json
import os
import pty
import subprocess
import termios
import time

import pyarrow.parquet as pq
import pytest

from tests.support import (
    COMMAND,
    GUARANI,
    ROOT,
    SPANISH,
    ingest,
    jsonl,
    numbered_posts,
    stored,
    wait_for,
    write,
)


def test_the_demo(ysyry):
    result = ysyry("ingest", ROOT / "examples")
    assert result.stdout.startswith("read 24, kept 12, duplicate 2, dropped 10 (not_guarani 7,")
    assert "README.md" in result.stderr
    assert ysyry("stats").stdout.split()[:2] == ["documents", "12"]
    assert len(ysyry("search", "mbae").stdout.splitlines()) == 4


@pytest.mark.parametrize(
    "stdin",
    [
        f"{GUARANI[0]}\n",
        gzip.compress(jsonl([{"text": GUARANI[0]}]).encode()),
        f"id;text\n1;{GUARANI[0]}",
    ],
    ids=["text", "gzip", "csv"],
)
def test_standard_input(ysyry, stdin):
    ysyry("ingest", "-", stdin=stdin)
    assert [row["text"] for row in stored(ysyry.corpus)] == [GUARANI[0]]


def test_a_pipe_that_stays_open_is_stored_as_it_comes(ysyry, daemon):
    pipe = daemon("ingest").process.stdin
    pipe.write(f"{GUARANI[0]}\n".encode())
    pipe.flush()
    assert wait_for(lambda: list(ysyry.corpus.glob("documents/*.parquet")))


def test_sigterm_stores_what_a_pipe_has_brought(ysyry, daemon):
    reader = daemon("ingest")
    reader.process.stdin.write(jsonl(numbered_posts(2000)).encode())
    reader.process.stdin.flush()
    wait_for(lambda: list(ysyry.corpus.glob("documents/*.parquet")))
    reader.process.stdin.write(f'{{"text": "{GUARANI[0]}"}}\n'.encode())
    reader.process.stdin.flush()
    time.sleep(1.5)
    assert reader.stop() == 1
    assert len(stored(ysyry.corpus)) == 2001


def test_progress_shows_on_a_terminal(ysyry):
    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    subprocess.run(
        [*COMMAND, "ingest", ROOT / "examples/posts.jsonl"],
        stderr=terminal,
        cwd=ysyry.folder,
        check=True,
    )
    assert "%|" in os.read(controller, 4096).decode()


def test_rejects_are_named_and_kept(ysyry, tmp_path):
    write(tmp_path / "a.jsonl", jsonl([{"text": GUARANI[0]}]) + '{"text": "Mba')
    assert "a.jsonl, line 2: " in ysyry("ingest", "a.jsonl").stderr
    [reject] = ysyry.json("rejects")
    assert (reject["origin"], reject["position"], reject["raw"]) == ("a.jsonl", 2, '{"text": "Mba')


def test_a_file_that_needs_an_option_fails_and_the_others_are_stored(ysyry, tmp_path):
    write(tmp_path / "a.txt", f"hola\n{GUARANI[0].replace('ũ', 'û')}\n".encode("cp1252"))
    write(tmp_path / "b.txt", GUARANI[1])
    result = ysyry("ingest", "a.txt", "b.txt", status=1)
    assert "a.txt, line 2" in result.stderr
    assert "--encoding" in result.stderr
    assert "kept 1" in result.stdout
    assert ysyry.json("ingest", "a.txt", "--encoding", "cp1252")[0]["kept"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["ingest", "missing.txt"], 2, "missing.txt"),
        (["ingest", "."], 2, "found no text"),
        (["ingest", "--encoding", "rot13"], 2, "not an encoding"),
        (["ingest", "--timezone", "Asuncion"], 1, "unknown time zone"),
        (["ingest", "--corpus", "/dev/null/corpus"], 1, "/dev/null/corpus"),
        (["ingest", "--kafka", "127.0.0.1:1", "--filter", "model"], 2, "ysyry worker"),
        (["stats"], 1, "no corpus at corpus"),
        (["search", "a"], 1, "no corpus"),
        (["search", "a " * 600], 1, "limit"),
        (["search", "a", "--elasticsearch", "http://u:secret@127.0.0.1:1"], 1, "not in its URL"),
        (["export", "out"], 1, "no corpus"),
    ],
)
def test_mistakes_are_explained_and_leave_nothing_behind(ysyry, arguments, status, message):
    said = ysyry(*arguments, status=status).stderr
    assert message in said
    assert "secret" not in said
    assert list(ysyry.folder.iterdir()) == []


def test_identify_answers_line_for_line(ysyry):
    odd = f'"{GUARANI[0]}"\t\\ \x1b[2J\u2028'
    stdin = f"{GUARANI[1]}\n\n{SPANISH}\n{odd}\n"
    lines = [line.split("\t") for line in ysyry("identify", stdin=stdin).stdout.splitlines()]
    assert [(cells[0], len(cells)) for cells in lines] == [
        ("gn", 4),
        ("und", 4),
        ("other", 4),
        ("gn", 4),
    ]
    assert "\x1b" not in lines[3][3]
    assert [row["text"] for row in ysyry.json("identify", stdin=stdin)] == [
        GUARANI[1],
        None,
        SPANISH,
        odd,
    ]


def test_the_thesis_filter_with_its_published_list(ysyry, data):
    options = ["--filter", "wordlist", "--wordlist", data / "thesis/gn_frequent_words.csv"]
    stdin = "Vení nde a comer\nRohechaga'u\n"
    local = ysyry.json("identify", *options, "--country", "PY", stdin=stdin)
    assert [(row["category"], row["keep"]) for row in local] == [("C", True), (None, False)]
    assert ysyry.json("ingest", *options, stdin=stdin)[0]["kept"] == 0
    assert ysyry.json("ingest", *options, "--country", "PY", stdin=stdin)[0]["kept"] == 1


def splits(folder):
    return {
        row["text"]: split
        for split in ("train", "validation", "test")
        for row in pq.read_table(folder / f"documents/{split}.parquet").to_pylist()
    }


def test_export(ysyry, tmp_path):
    posts = numbered_posts(2000)
    near = [{"text": f"@user {post['text'].upper().replace('Ã', 'A')}!"} for post in posts[:50]]
    special = [{"id": "copy", "text": posts[1]["text"]}, {"text": f"{GUARANI[0]} pingüino iporâ"}]
    ingest(ysyry.corpus, [*posts, *near, *special], tmp_path)
    ysyry("forget", "p100")
    ysyry("export", "first")
    ingest(ysyry.corpus, [*numbered_posts(500, first=2000), posts[100]], tmp_path)
    ysyry("export", "second")

    first, second = splits(tmp_path / "first"), splits(tmp_path / "second")
    manifest = json.loads((tmp_path / "first/manifest.json").read_text())
    assert set(first) == {p["text"] for p in [*posts, *near, *special]} - {posts[100]["text"]}
    assert (sum(manifest["documents"].values()), manifest["merged_duplicates"]) == (len(first), 1)
    assert 0.75 < manifest["documents"]["train"] / len(first) < 0.85
    assert all(
        first[copy["text"]] == first[post["text"]] for copy, post in zip(near, posts, strict=False)
    )
    assert first.items() <= second.items()
    assert len(second) == len(first) + 500
    assert pq.read_table(tmp_path / "first/sentence_pairs/test.parquet").num_rows == 0
    assert "already holds" in ysyry("export", "first", status=1).stderr
    assert ysyry.json("export", "first", "--verify") == [{"problems": []}]
    (tmp_path / "first/README.md").unlink()
    [verdict] = ysyry.json("export", "first", "--verify", status=1)
    assert ["README.md" in problem for problem in verdict["problems"]] == [True]


def test_an_empty_corpus(ysyry):
    assert ysyry.json("ingest")[0]["read"] == 0
    assert ysyry.json("stats")[0]["documents"] == 0
    assert ysyry.hits("mbae") == []
    assert "train 0" in ysyry("export", "out").stdout


def test_tabbed_output_holds_no_formula(ysyry):
    text = f"=1+1 {GUARANI[0]}"
    ysyry("ingest", stdin=jsonl([{"id": "+1", "text": text}]))
    assert ysyry("search", "reime").stdout == f" +1\tgn\t {text}\n"
    assert ysyry("identify", stdin=text).stdout.endswith(f"\t {text}\n")


def test_a_missing_value_is_a_bare_dash(ysyry):
    ysyry("ingest", stdin=jsonl([{"title": GUARANI[0], "text": GUARANI[1], "site": "radio"}]))
    cells = ysyry("pairs", "--review").stdout.rstrip("\n").split("\t")
    assert cells[:4] + cells[-2:] == ["radio", "-", "no_date", "-", "-", "-"]


def test_identify_tokens(ysyry):
    text = "😂 Mba'e\u200e pio querés, @ana"
    [row, blank] = ysyry.json("identify", "--tokens", stdin=f"{text}\n\n")
    assert [(text[t["start"] : t["end"]], t["tag"]) for t in row["tokens"]] == [
        ("😂", "other"),
        ("Mba'e", "gn"),
        ("pio", "gn"),
        ("querés", "es"),
        (",", "other"),
        ("@ana", "ne"),
    ]
    assert blank["tokens"] == []
    assert "pio/gn querés/es" in ysyry("identify", "--tokens", stdin=text).stdout


def test_a_page_is_stored_whole_and_exported_as_its_guarani_paragraph(ysyry, tmp_path):
    page = "\n\n".join([f"{SPANISH}. " * 4, GUARANI[1], f"{SPANISH}." * 3])
    article = "\n".join(["Noticias del día", *GUARANI * 3])
    post = f"{SPANISH}\n{GUARANI[0]}"
    ysyry(
        "ingest",
        stdin=jsonl({"id": n, "text": text} for n, text in enumerate([page, article, post])),
    )
    ysyry("export", "out")

    assert [(row["text"], row["excerpt"]) for row in stored(ysyry.corpus)] == [
        (page, GUARANI[1]),
        (article, None),
        (post, None),
    ]
    exported = pq.read_table(tmp_path / "out/documents").sort_by("id").to_pylist()
    assert [(row["text"], row["excerpt"]) for row in exported] == [
        (GUARANI[1], True),
        (article, False),
        (post, False),
    ]


def test_reprocess_relabels_and_loses_nothing(ysyry, tmp_path):
    ysyry("ingest", ROOT / "examples")
    before = stored(ysyry.corpus)
    assert ysyry.json("reprocess") == [{"documents": 12, "updated": 0, "relabelled": 0}]

    strict = ["--filter", "wordlist", "--wordlist", write(tmp_path / "list.csv", "maitei\n")]
    assert ysyry.json("reprocess", *strict) == [{"documents": 12, "updated": 12, "relabelled": 11}]
    assert ysyry.json("stats")[0]["labels"] == {"gn": 1, "other": 11}
    ysyry("export", "out")
    assert pq.read_table(tmp_path / "out/documents")["id"].to_pylist() == ["radio-1"]

    ysyry("reprocess")
    assert stored(ysyry.corpus) == before
