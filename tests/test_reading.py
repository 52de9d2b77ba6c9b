"""Files as people save them, and files that are broken."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import GUARANI, jsonl, numbered_posts, read, write
from ysyry.core.records import RECORD_BYTES
from ysyry.producers.files import delimited, find_inputs, lines
from ysyry.producers.files import jsonl as jsonl_reader
from ysyry.producers.files.batches import read_ahead
from ysyry.producers.options import ReadOptions

RECORDS = [
    {
        "id": "9007199254740993",
        "text": 'Mba\'e, "che"; irũ',
        "date": "2021-09-03T10:00:00Z",
        "country": "PY",
    },
    {"id": None, "text": "Ko'ẽrõ\njaháta", "date": None, "country": None},
]
EXPECTED = [
    ("9007199254740993", 'Mba\'e, "che"; irũ', datetime(2021, 9, 3, 10, tzinfo=UTC), "PY"),
    (None, "Ko'ẽrõ\njaháta", None, None),
]
CSV = """id,text,date,country
9007199254740993,"Mba'e, ""che""; irũ",2021-09-03T10:00:00Z,PY
,"Ko'ẽrõ
jaháta",,
"""
SEMICOLONS = """ID;Texto;Fecha;País
9007199254740993;"Mba'e, ""che""; irũ";3 de setiembre del 2021 06:00;Paraguay
;"Ko'ẽrõ
jaháta";;
"""


def parquet(table):
    pq.write_table(table, sink := io.BytesIO())
    return sink.getvalue()


def essentials(posts):
    return [(p["id"], p["text"], p["created_at"], p["country"]) for p in posts]


def places(rejects):
    return [(reject["position"], reject["reason"]) for reject in rejects]


@pytest.fixture(params=["whole", "in pieces"])
def block_size(request, monkeypatch):
    if request.param == "in pieces":
        monkeypatch.setattr(lines, "BLOCK_BYTES", 64)


SAME = {
    "clean.csv": CSV,
    "capitals.csv": CSV.replace("id,text,date,country", " ID ,TEXT,Date,COUNTRY"),
    "excel.csv": "\ufeff" + SEMICOLONS.replace("\n", "\r\n"),
    "mac.csv": CSV.replace("\n", "\r"),
    "title.csv": "Texto;;;\n\n" + SEMICOLONS,
    "hint.csv": "sep=;\n" + SEMICOLONS,
    "gaps.csv": CSV.replace("PY\n", "PY\n\n,,,\n \n") + ",,,\n\n",
    "joined.csv": CSV.replace("PY\n", "PY\n\ufeffid,text,date,country\n"),
    "unended.csv": CSV[:-1],
    "dressed.csv": CSV.replace("9007199254740993", '="9007199254740993"'),
    "tabs.tsv": SEMICOLONS.replace("; irũ", "@").replace(";", "\t").replace("@", "; irũ"),
    "unnamed": CSV,
    "clean.jsonl": jsonl(RECORDS),
    "numbers.jsonl": jsonl([RECORDS[0] | {"id": 9007199254740993, "date": 1630663200}, RECORDS[1]]),
    "pandas.json": jsonl([RECORDS[0], RECORDS[1] | {"id": float("nan")}]),
    "windows.jsonl": "\ufeff" + jsonl(RECORDS).replace("\n", "\r\n\r\n"),
    "uneven.jsonl": jsonl([RECORDS[0], {"full_text": RECORDS[1]["text"], "likes": [1]}]),
    "json.txt": jsonl(RECORDS),
    "clean.parquet": parquet(pa.Table.from_pylist(RECORDS)),
    "typed.parquet": parquet(
        pa.table(
            {
                "tweet_id": [9007199254740993, None],
                "text": pa.array([r["text"] for r in RECORDS]).dictionary_encode(),
                "created_at": pa.array(
                    [EXPECTED[0][2], None], pa.timestamp("ns", "America/Asuncion")
                ),
                "country": ["py", None],
            }
        )
    ),
}
COMPRESSORS = {
    ".gz": gzip.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    ".xz": lzma.compress,
    ".bz2": bz2.compress,
}


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize("name", SAME)
def test_the_same_posts_however_they_are_saved(tmp_path, name):
    posts, rejects = read(write(tmp_path / name, SAME[name]))
    assert (essentials(posts), rejects) == (EXPECTED, [])


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("name", ["clean.csv", "clean.jsonl", "clean.parquet"])
def test_compressed(tmp_path, name, suffix):
    plain = write(tmp_path / name, SAME[name]).read_bytes()
    posts, rejects = read(write(tmp_path / f"{name}{suffix}", COMPRESSORS[suffix](plain)))
    assert (essentials(posts), rejects) == (EXPECTED, [])


@pytest.mark.parametrize("suffix", [".gz", ".zst"])
def test_a_cut_download_gives_what_it_has_and_says_so(tmp_path, suffix):
    packed = COMPRESSORS[suffix](jsonl(numbered_posts(20_000)).encode())
    posts, rejects = read(write(tmp_path / f"cut.jsonl{suffix}", packed[: len(packed) * 3 // 4]))
    assert len(posts) > 10_000
    assert [p["text"] for p in posts] == [p["text"] for p in numbered_posts(len(posts))]
    assert places(rejects) == [(0, "unreadable_file")]


@pytest.mark.usefixtures("block_size")
def test_text_lines_end_only_at_line_feeds(tmp_path):
    posts, rejects = read(
        write(tmp_path / "a.txt", "\ufeff a\u2028b\x85c\td\re \r\n\r\n{no json}\ntext, id\n")
    )
    assert [(p["position"], p["text"]) for p in posts] == [
        (1, "a\u2028b\x85c\td\re"),
        (3, "{no json}"),
        (4, "text, id"),
    ]
    assert rejects == []


def test_rows_that_end_in_carriage_returns_may_break_a_cell_with_a_line_feed(tmp_path):
    posts, rejects = read(write(tmp_path / "a.csv", 'id,text\r1,"uno\ndos"\r2,tres\r'))
    assert ([post["text"] for post in posts], rejects) == (["uno\ndos", "tres"], [])


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl", "a.txt.gz"])
def test_an_empty_file(tmp_path, name):
    assert read(write(tmp_path / name, b"")) == ([], [])


def test_named_columns(tmp_path):
    path = write(
        tmp_path / "a.csv", "nro,dicho,text,cuando,donde\n7,Maitei,x,2021-09-03 10:00,py\n"
    )
    posts, _ = read(
        path,
        text_column="Dicho",
        id_column="nro",
        date_column="cuando",
        country_column="donde",
        timezone="UTC",
    )
    assert essentials(posts) == [("7", "Maitei", EXPECTED[0][2], "PY")]
    nested = write(tmp_path / "a.jsonl", jsonl([{"id": 1, "post": {"body": "Maitei"}}]))
    posts, _ = read(nested, text_column="post.body", id_column="none", country="Paraguay")
    assert essentials(posts) == [(None, "Maitei", None, "PY")]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "nro,dicho\n1,Maitei\n", {}, "'nro', 'dicho'. Name it with --text-column"),
        ("a.csv", "id,text\n1,Maitei\n", {"date_column": "dia"}, "no column is called 'dia'"),
        ("a.csv", "text,text\na,b\n", {}, "two columns called 'text'"),
        ("a.jsonl", jsonl([{"dicho": "a"}] * 60), {}, "--text-column"),
        ("a.jsonl", jsonl([{"text": "a"}] * 3), {"id_column": "nro"}, "no column is called 'nro'"),
        ("a.parquet", parquet(pa.table({"n": [1]})), {}, "--text-column"),
        ("a.parquet", "not parquet at all", {}, "arquet"),
        ("a.xlsx", b"PK\x03\x04....", {}, "save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, content, options, message):
    posts, [reject] = read(write(tmp_path / name, content), **options)
    assert posts == []
    assert reject["reason"] == "unreadable_file"
    assert message in reject["detail"]


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.txt", "hola\nñande róga\n", 2),
        ("a.txt", "hola\nche mamá", 2),
        ("a.csv", 'id,text\n1,hola\n2,"a\nñande\nb"\n', 3),
        ("a.jsonl", '{"text": "hola"}\n{"text": "ñande"}\n', 2),
    ],
)
def test_another_encoding_is_never_garbled(tmp_path, name, content, line):
    path = write(tmp_path / name, content.encode("cp1252"))
    posts, rejects = read(path)
    assert [post["text"] for post in posts] == ["hola"]
    assert places(rejects) == [(line, "encoding")]
    assert "--encoding" in rejects[0]["detail"]
    assert read(path, encoding="cp1252") == read(write(path, content))


@pytest.mark.parametrize("name", ["clean.csv", "clean.jsonl", "json.txt"])
def test_utf16(tmp_path, name):
    path = write(tmp_path / name, SAME[name].encode("utf-16"))
    posts, rejects = read(path)
    assert posts == []
    assert all("--encoding" in reject["detail"] for reject in rejects)
    assert essentials(read(path, encoding="utf-16")[0]) == EXPECTED


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ('{"id": "x", "text": "cut', "bad_json"),
        ('{"text": "a"} {"text": "b"}', "bad_json"),
        ("[1]", "bad_json"),
        ('{"text": "\\udc00"}', "bad_json"),
        ('{"text": ' + "[" * 5000 + "]" * 5000 + "}", "bad_json"),
        ('{"id": "x"}', "no_text"),
        ('{"text": {"gn": "a"}}', "no_text"),
        ('{"id": 1.59403E+18, "text": "a"}', "damaged_id"),
        ('{"text": "a", "date": "ayer"}', "bad_date"),
        ('{"deleted": true}', "no_id"),
        (json.dumps({"id": "x" * 513, "text": "a"}), "too_large"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_json_line_costs_only_itself(tmp_path, bad, reason):
    good = jsonl(numbered_posts(60))
    posts, rejects = read(write(tmp_path / "a.jsonl", f"{good}{bad}\n{good}{bad}"))
    assert len(posts) == 120
    assert places(rejects) == [(61, reason), (122, reason)]
    assert rejects[0]["text"]


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize("bad", ['2,"never closed,PY', "2,short", "2,one,too,many", '2,"cut'])
def test_a_broken_csv_line_costs_only_itself(tmp_path, bad):
    content = f'id,text,country\n1,"a\nb",PY\n{bad}\n3,c,PY\n4,"d, e",PY\n5,f,PY\n{bad}'
    posts, rejects = read(write(tmp_path / "a.csv", content))
    assert [(p["position"], p["text"]) for p in posts] == [
        (2, "a\nb"),
        (5, "c"),
        (6, "d, e"),
        (7, "f"),
    ]
    assert places(rejects) == [(4, "bad_csv"), (8, "bad_csv")]


def test_a_file_cut_inside_a_character(tmp_path):
    posts, rejects = read(
        write(tmp_path / "a.jsonl", '{"text": "a"}\n{"text": "porã'.encode()[:-1])
    )
    assert (len(posts), places(rejects)) == (1, [(2, "cut_short")])


def test_quotes_that_belong_to_the_text(tmp_path):
    texts = ['"Maitei" he\'i', '"abre', "medio", 'cierra"', 'un " suelto']
    posts, rejects = read(
        write(
            tmp_path / "a.tsv", "id\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(texts))
        )
    )
    assert ([post["text"] for post in posts], rejects) == (texts, [])


def test_one_column_keeps_its_commas(tmp_path):
    posts, _ = read(write(tmp_path / "a.csv", f'Texto\n{GUARANI[0]}\n"a, b"\n'))
    assert [post["text"] for post in posts] == [GUARANI[0], "a, b"]


def test_ids_that_a_spreadsheet_rounded_are_named(tmp_path):
    content = "id;text\n1.59403E+18;a\n1,59403E+18;b\n1594030000000000001;c\n12e45;d\n7.0;e\n"
    posts, rejects = read(write(tmp_path / "a.csv", content))
    assert [post["id"] for post in posts] == ["1594030000000000001", "12e45", "7"]
    assert places(rejects) == [(2, "damaged_id"), (3, "damaged_id")]
    assert "1.59403E+18" in rejects[0]["detail"]
    floats = parquet(pa.table({"id": [1.59403e18, 1e12, float("nan")], "text": ["a", "b", "c"]}))
    posts, rejects = read(write(tmp_path / "a.parquet", floats))
    assert ([post["id"] for post in posts], places(rejects)) == (
        ["1000000000000", None],
        [(1, "damaged_id")],
    )


def test_a_file_shows_the_order_of_day_and_month_or_is_asked_for_it(tmp_path):
    path = write(tmp_path / "a.csv", "text,date\na,01/02/2024\n")
    _, [reject] = read(path)
    assert "--date-order" in reject["detail"]
    assert read(path, date_order="mdy")[0][0]["created_at"].month == 1
    assert (
        read(write(path, "text,date\na,01/02/2024\nb,25/02/2024\n"))[0][0]["created_at"].month == 2
    )


def test_a_column_that_is_empty_in_the_first_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 2000)
    records = [{"text": "a", "id": None, "date": None}] * 200 + RECORDS
    assert essentials(read(write(tmp_path / "a.jsonl", jsonl(records)))[0])[-2:] == EXPECTED


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
def test_a_line_over_the_limit_is_refused_and_the_rest_is_read(tmp_path, name):
    head, shape = {
        "a.txt": ("\n", "%s\n"),
        "a.csv": ("text\n", "%s\n"),
        "a.jsonl": ("\n", '{"text": "%s"}\n'),
    }[name]
    fits = "a" * (RECORD_BYTES - 20)
    content = head + "".join(shape % text for text in (fits, "b" * 3 * RECORD_BYTES, "c"))
    posts, rejects = read(write(tmp_path / name, content))
    assert [(p["position"], len(p["text"])) for p in posts] == [(2, len(fits)), (4, 1)]
    assert places(rejects) == [(3, "too_large")]
    assert "4,194,304 bytes" in rejects[0]["detail"]


def test_an_endless_line_is_given_up(tmp_path):
    bomb = gzip.compress(b"a" * 2**20) * 20_000
    posts, rejects = read(write(tmp_path / "a.txt.gz", bomb))
    assert (posts, places(rejects)) == ([], [(1, "too_large"), (0, "unreadable_file")])


def test_folders(tmp_path):
    for name in (
        "b.TXT",
        "a/c.jsonl.gz",
        "notes.md",
        ".git/d.txt",
        "corpus/documents/e.parquet",
        "corpus/documents/_delta_log/0.json",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    files, skipped = find_inputs([tmp_path], ReadOptions())
    assert [file.name for file in files] == ["b.TXT", "c.jsonl.gz"]
    assert [file.name for file in skipped] == ["notes.md"]


@pytest.mark.parametrize(
    ("suffix", "module", "fast_path"),
    [
        ("csv", delimited, "_parse_clean"),
        ("tsv", delimited, "_parse_clean"),
        ("jsonl", jsonl_reader, "read_uniform"),
    ],
)
def test_the_fast_paths_read_as_the_careful_ones_do(
    tmp_path, monkeypatch, suffix, module, fast_path
):
    chance = random.Random(0)
    records = [
        {
            name: "".join(
                chance.choices('añ1, \t"\n', [9, 9, 3, 1, 1, 1, 1, 1], k=chance.randrange(9))
            )
            for name in ("id", "text", "extra")
        }
        for _ in range(3000)
    ]
    writer = csv.DictWriter(
        table := io.StringIO(), records[0], delimiter="," if suffix == "csv" else "\t"
    )
    writer.writeheader()
    writer.writerows(records)
    content = list(jsonl(records) if suffix == "jsonl" else table.getvalue())
    for _ in range(150):
        content[chance.randrange(100, len(content))] = chance.choice(
            ['"', ",", "\n", "", " ", "\r"]
        )
    path = write(tmp_path / f"a.{suffix}", "".join(content))
    monkeypatch.setattr(lines, "BLOCK_BYTES", 100)
    results, original = [], getattr(module, fast_path)
    monkeypatch.setattr(module, fast_path, lambda *a: results.append(original(*a)) or results[-1])
    fast = read(path)
    monkeypatch.setattr(module, fast_path, lambda *_: None)

    assert sum(result is not None for result in results) > 20
    assert read(path) == fast


@pytest.mark.parametrize("line", ['x","\n', '1,"a,b\n', '"",""x\n', 'a,"b"",""\n'])
def test_many_open_quotes_are_not_read_again_and_again(tmp_path, monkeypatch, line):
    lines_read, reader = [], csv.reader

    def counting(source, **options):
        return reader((lines_read.append(1) or each for each in source), **options)

    monkeypatch.setattr(csv, "reader", counting)
    read(write(tmp_path / "a.csv", "id,text\n" + line * 5000))
    assert len(lines_read) < 50_000


def test_a_title_above_a_table_with_no_suffix(tmp_path):
    assert essentials(read(write(tmp_path / "a", f"Mensajes\n{SEMICOLONS}"))[0]) == EXPECTED
    posts = ["Maitei", "Fecha, mensaje", *GUARANI]
    assert [
        post["text"] for post in read(write(tmp_path / "a", "\n".join(posts) + "\n"))[0]
    ] == posts


def test_reading_ahead_keeps_the_order_and_raises_a_failure_in_its_place():
    def items():
        yield from range(3)
        raise OSError("the disk failed")

    for most in (0, 2, 9):
        taken = []
        with read_ahead(items(), most) as ahead:
            pass
        with pytest.raises(OSError, match="the disk failed"):
            taken.extend(ahead)
        assert taken == [0, 1, 2]
