"""Damaged files of every format. Only posts and rejects may come out, never an exception."""

import csv
import gzip
import io
import json
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchmarks.news_sites import page, paragraphs
from tests.services import wiki_dump, wiki_page
from tests.stories import STORIES
from tests.strategies import damaged, joined, records, share, texts
from tests.support import GUARANI, jsonl, numbered_posts, read, write
from ysyry.core.records import POSTS
from ysyry.producers.files import find_inputs, lines, read_posts
from ysyry.producers.options import ReadOptions
from ysyry.producers.posts import broken_rules

GN, ES = STORIES["bridge"]
DATED = [post | {"date": "2024-03-25 10:00"} for post in numbered_posts(8)]
MARKUP = (
    "'''Paraguái''' [[tetã|ha'e]] {{a|b}} peteĩ <ref>c</ref> [http://a.example d]\n== E ==\n* f"
)


def table(rows, delimiter=","):
    writer = csv.DictWriter(text := io.StringIO(), rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), sink := io.BytesIO(), compression="none")
    return sink.getvalue()


def warc(url, body):
    http = f"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n{body}".encode()
    head = (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\n"
        "WARC-Date: 2024-03-05T10:00:00Z\r\nContent-Type: application/http; msgtype=response\r\n"
        f"Content-Length: {len(http)}\r\n\r\n"
    )
    return head.encode() + http + b"\r\n\r\n"


UNITS = "".join(
    f'<tu><tuv xml:lang="gn"><seg>{gn}</seg></tuv>'
    f'<tuv lang="es"><seg>{es}<ph>a</ph></seg></tuv></tu>\n'
    for gn, es in zip(GN, ES, strict=True)
)
SOUND = {
    "a.txt": "\n".join(GUARANI).encode(),
    "a.jsonl": jsonl(DATED).encode(),
    "a.jsonl.gz": gzip.compress(jsonl(DATED).encode(), mtime=0),
    "a.json": json.dumps(DATED, indent=1).encode(),
    "a.csv": table(DATED),
    "a.tsv": table(DATED, "\t"),
    "no-suffix": b"Planilla\n\n" + table(DATED, ";"),
    "a.parquet": parquet(DATED),
    "a.tmx": f"<tmx><body>\n{UNITS}</body></tmx>".encode(),
    "abc_2024-03-05_1.aligned": "".join(map("gn: {}\nes: {}\n".format, GN, ES)).encode(),
    "gnwiki-pages-articles.xml": wiki_dump([wiki_page(n, MARKUP) for n in (1, 2)]),
    "a.warc": warc("https://a.example/1", page(GN[0], paragraphs(GN[1:2]))) * 2,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def rows_of(*paths, **options):
    """Checks that each is either fit to store or a reject that says why and where."""
    options = ReadOptions(**options)
    batches = read_posts(find_inputs(paths, options).files, options)
    rows = pa.concat_tables([POSTS.empty_table(), *batches])
    rows.validate(full=True)
    posts = rows.filter(rows["reason"].is_null())
    assert not broken_rules({name: posts[name] for name in POSTS.names})
    rows = rows.to_pylist()
    assert all(row["origin"] and row["position"] is not None for row in rows)
    assert all(row["detail"] for row in rows if row["reason"])
    return rows


@pytest.mark.parametrize("name", SOUND)
@given(data=st.data())
def test_a_damaged_file(folder, name, data):
    content = data.draw(damaged(SOUND[name]))
    rows = rows_of(write(folder / name, content))
    if content == SOUND[name]:
        assert rows
        assert not any(row["reason"] for row in rows)


@pytest.mark.parametrize("header", [b"WARC-Target-URI", b"Content-Length"])
def test_a_warc_record_that_lacks_a_header(folder, header):
    rows = rows_of(write(folder / "a.warc", SOUND["a.warc"].replace(header, b"X", 1)))
    assert (rows[0]["reason"], rows[0]["position"]) == ("bad_page", 1)
    assert header.decode() in rows[0]["detail"]


@given(
    st.sampled_from(list(SOUND.values())).flatmap(damaged) | st.binary(max_size=60),
    st.sampled_from([None, "text", "jsonl", "csv", "tsv", "parquet", "warc", "tmx", "aligned"]),
    st.sampled_from(["utf-8", "cp1252", "utf-16"]),
)
def test_a_file_of_another_format_or_encoding_than_it_is_said_to_be(
    folder, content, kind, encoding
):
    rows_of(write(folder / "any", content), format=kind, encoding=encoding)


def filled_lines(content):
    found = content.replace(b"\r\n", b"\n").split(b"\n")
    cleaned = (line.removeprefix(b"\xef\xbb\xbf").strip() for line in found)
    return [number for number, line in enumerate(cleaned, start=1) if line]


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
@given(data=st.data(), size=st.integers(150, 400))
def test_each_line_is_one_post_or_one_reject_wherever_the_blocks_end(folder, name, data, size):
    first, _, rest = SOUND[name].partition(b"\n")
    path = write(folder / name, content := first + b"\n" + data.draw(damaged(rest)))
    rows = rows_of(path)
    assert sorted(row["position"] for row in rows) == filled_lines(content)
    with patch.object(lines, "BLOCK_BYTES", size):
        assert rows_of(path) == rows


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@given(data=st.data(), size=st.integers(150, 400))
def test_no_record_of_a_damaged_table_vanishes_or_comes_twice(folder, name, data, size):
    header, _, rest = SOUND[name].partition(b"\n")
    path = write(folder / name, content := header + b"\n" + data.draw(damaged(rest)))
    with patch.object(lines, "BLOCK_BYTES", size):
        rows = rows_of(path)
    positions = [row["position"] for row in rows]
    assert len(set(positions)) == len(positions)
    for number, line in enumerate(content.split(b"\n"), start=1):
        if number > 1 and line in rest.split(b"\n")[:-1] and number not in positions:
            # A stray quote has joined it to the record above, in whose text it can be found.
            above = max((r for r in rows if r["position"] < number), key=lambda r: r["position"])
            assert line.decode().split()[1] in str(above)


@given(
    st.lists(texts.map(lambda text: f"a{text}a"), min_size=1, max_size=6), st.sampled_from(",;\t")
)
def test_a_sound_table_gives_back_its_texts(folder, cells, delimiter):
    cells = [cell.replace("\0", "").replace("\r", "").replace("\n\ufeff", "") for cell in cells]
    rows = [{"id": f"p{number}", "text": cell, "n": "1"} for number, cell in enumerate(cells)]
    posts, rejects = read(write(folder / "sound.csv", table(rows, delimiter)))
    assert ([post["text"] for post in posts], rejects) == (cells, [])


@given(st.lists(records, min_size=1, max_size=6))
def test_records_of_any_shape_are_each_accounted_for(folder, some):
    rows = rows_of(write(folder / "odd.jsonl", jsonl([DATED[0], *some])))
    assert sorted(row["position"] for row in rows) == list(range(1, len(some) + 2))


@given(damaged("\n".join(GN).encode()), damaged("\n".join(ES).encode()))
def test_line_aligned_files_never_slip(folder, guarani, spanish):
    rows = rows_of(write(folder / "a.gn", guarani), write(folder / "a.es", spanish))
    if guarani.count(b"\n") == spanish.count(b"\n") == len(GN) - 1:
        for row in rows:
            if row["text"] in GN and row["spanish"] in ES:
                assert row["text"].encode() in guarani.split(b"\n")[row["position"] - 1]
                assert row["spanish"].encode() in spanish.split(b"\n")[row["position"] - 1]


WIKI_PIECES = [
    *"[[ ]] {{ }} {| |} | = == '' <ref> </ref> <br> <!-- --> <nowiki> </b> <b>".split(),
    *": * [ ] File:".split(),
    *("\n", " ", "tetã", "&amp;", "&#0;", "&#xD800;", "&#x110000;", "http://a.example", "__TOC__"),
]


@share(2)
@given(joined(WIKI_PIECES, 25))
@example("&#xD800;")
def test_any_wiki_markup_is_one_page(folder, markup):
    dump = wiki_dump([wiki_page(1, markup), wiki_page(2, GUARANI[0])])
    assert [row["id"] for row in rows_of(write(folder / "wiki.xml", dump))] == [
        "gnwiki:1",
        "gnwiki:2",
    ]
