"""Snapshots."""

import csv
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.stories import STORIES, article, line_pairs
from tests.support import GUARANI, ROOT, ingest, numbered_posts, read, write
from ysyry.core.keys import text_keys
from ysyry.storage.corpus import Corpus
from ysyry.storage.filters import Filters
from ysyry.storage.snapshots import SPLITS, Options, export, verify
from ysyry.storage.snapshots.masking import masked
from ysyry.stream_processors.forget import forget
from ysyry.training.inputs import Source

NEWS = [article(name, code) for name in STORIES for code in ("gn", "es")]
FORMATS = ("aligned", "csv", "jsonl", "text", "tmx")


@pytest.fixture
def snapshot(ysyry):
    """Adds records, exports, and returns the folder."""
    made = []

    def make(*records, **options):
        ingest(ysyry.corpus, records, ysyry.folder)
        made.append(ysyry.folder / f"snapshot-{len(made)}")
        export(Corpus(ysyry.corpus), made[-1], Options(**options))
        return made[-1]

    return make


def rows(folder, table="documents"):
    return [
        row | {"split": split}
        for split in SPLITS
        for row in pq.read_table(folder / table / f"{split}.parquet").to_pylist()
    ]


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def given_pairs(count):
    return [{"gn": f"{GUARANI[n % 4]} {n}", "es": f"Una frase, la {n}"} for n in range(count)]


def test_the_same_version_and_options_give_the_same_bytes(ysyry):
    for first in range(0, 3000, 1000):
        ingest(ysyry.corpus, [*numbered_posts(1000, first), *NEWS], ysyry.folder)
    options = [word for name in FORMATS for word in ("--format", name)]
    for name in ("one", "two"):
        ysyry("export", name, *options)
    one = ysyry.folder / "one"
    assert contents(one) == contents(ysyry.folder / "two")
    assert not any(path.stat().st_mode & 0o222 for path in one.rglob("*.*"))
    assert (
        len(manifest(one)["models"]["aligner"]) == len(manifest(one)["models"]["identifier"]) == 1
    )
    assert "as it was written" in ysyry("export", "--verify", "one").stdout

    (one / "text/test.txt").unlink()
    (one / "documents/train.parquet").unlink()
    shutil.copy(one / "documents/test.parquet", one / "documents/train.parquet")
    write(one / "documents/more.parquet", "")
    assert ysyry("export", "one", "--verify", status=1).stderr.splitlines()[:3] == [
        "documents/more.parquet is not in the manifest",
        "documents/train.parquet has changed",
        "text/test.txt is missing",
    ]


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_released_snapshot_still_verifies(name):
    assert verify(ROOT / "tests/snapshots" / name) == []


def test_it_is_one_version_while_others_write_and_erase(ysyry):
    writer = Corpus(ysyry.corpus, create=True)

    def keep_writing():
        for number in range(12):
            ingest(writer, numbered_posts(100, 100 * number), ysyry.folder)
            writer.erase()

    with ThreadPoolExecutor() as pool:
        writing, count = pool.submit(keep_writing), 0
        while not writing.done():
            export(Corpus(ysyry.corpus), folder := ysyry.folder / str(count := count + 1))
            ids = {row["id"] for row in rows(folder)}
            assert ids == {f"p{n}" for n in range(100 * manifest(folder)["corpus_version"])}
        writing.result()
    stale = Corpus(ysyry.corpus)
    forget(writer, ["p1"])
    writer.erase()
    assert sum(export(stale, ysyry.folder / "last")["documents"].values()) == 1199


def test_no_near_duplicate_crosses_splits(snapshot):
    pairs = given_pairs(400)
    records = [
        *pairs,
        *({"gn": p["gn"].upper().replace("'", ""), "es": f"Otra {n}"} for n, p in enumerate(pairs)),
        *({"gn": f"Ambue {n}", "es": f"@ana {p['es'].lower()}"} for n, p in enumerate(pairs[:100])),
        *numbered_posts(200),
        *({"text": f"{GUARANI[0]} ehenói 0981 {n}23 456 a{n}@b.py"} for n in range(10)),
        *({"text": f"{GUARANI[1]} ehenói +595 981 {n}23456{'!' * n}"} for n in range(10)),
        *NEWS,
        *({"text": gn} for gn, _ in line_pairs(*STORIES)),
    ]
    folder = snapshot(*records)
    texts = [(row["text"], row["split"]) for row in rows(folder)]
    exported = rows(folder, "sentence_pairs")
    texts += [(row[side], row["split"]) for row in exported for side in ("guarani", "spanish")]
    keys = text_keys([text for text, _ in texts], words_only=True).to_pylist()
    assert len(set(zip(keys, (split for _, split in texts), strict=True))) == len(set(keys))
    left_out = manifest(folder)["left_out"]["sentence_pairs"]
    assert 0 < left_out["in_another_split"] < 100
    assert len(exported) + sum(left_out.values()) == 913
    assert {row["split"] for row in exported} == set(SPLITS)


def test_the_pairs_of_one_aligned_file_share_a_split(ysyry):
    for number in range(30):
        lines = (f"gn: {GUARANI[n]} {number}\nes: Frase {n} de {number}\n" for n in range(4))
        write(ysyry.folder / f"{number}.aligned", "\n".join(lines))
    ysyry("ingest", ".")
    ysyry("export", "out")
    exported = rows(ysyry.folder / "out", "sentence_pairs")
    assert (len(exported), len({(r["guarani_id"], r["split"]) for r in exported})) == (120, 30)
    assert [row["position"] for row in exported[:4]] == [1, 4, 7, 10]


def test_benchmark_text_is_kept_out_and_counted(ysyry):
    short = "Rohayhu che retã"
    posts = [{"text": text} for text in (*GUARANI, short, f"{short} Paraguay ha che rogaygua")]
    ingest(ysyry.corpus, [*posts, *NEWS], ysyry.folder)
    write(ysyry.folder / "dev.gn", f"MBAEICHAPA reime che iru, rohechaga’u heta!\r\n\r\n{short}")
    write(ysyry.folder / "dev.es", STORIES["library"][1][1].upper())
    write(ysyry.folder / "dev.csv", f"id,texto\n1,{STORIES['bridge'][0][2]}")
    [made] = ysyry.json("export", "--exclude", "dev.gn", "dev.es", "dev.csv", "out")
    assert made["left_out"] == {"documents": {"excluded": 3}, "sentence_pairs": {"excluded": 2}}
    assert [entry["texts"] for entry in made["options"]["excluded"]] == [1, 1, 2]
    assert "850" not in str(rows(ysyry.folder / "out"))
    write(ysyry.folder / "old.txt", "a\nñande".encode("cp1252"))
    assert "old.txt, line 2" in ysyry("export", "o", "--exclude", "old.txt", status=1).stderr


def test_filters(snapshot):
    posts = [
        {"id": "a", "text": GUARANI[0], "source": "radio", "date": "2024-03-01 23:59"},
        {"id": "b", "text": f"{GUARANI[1]} pero mañana no puedo", "date": "2024-03-02"},
        {"id": "c", "text": GUARANI[2], "category": "B"},
    ]
    for filters, expected in {
        Filters(sources=("radio",)): "a",
        Filters(until="2024-03-01"): "a",
        Filters(since="2024-03-02"): "b",
        Filters(labels=("jopara",)): "b",
        Filters(categories=("B",)): "c",
        Filters(min_share=0.9): "ac",
    }.items():
        assert (
            "".join(sorted(row["id"] for row in rows(snapshot(*posts, filters=filters))))
            == expected
        )
    assert [row["id"] for row in rows(snapshot(query="ysyrype"))] == ["b"]
    everything = rows(snapshot(*NEWS), "sentence_pairs")
    least = sorted(row["score"] for row in everything)[4] + 1e-4
    surest = rows(snapshot(filters=Filters(min_score=least)), "sentence_pairs")
    assert 0 < len(surest) < len(everything) - 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@ana_1, .@Ñandu y (@eva@mastodon.social)@luz", "@user, .@user y (@user)@user"),
        ("@ana.bsky.social. Che @eva.Nde @a@b", "@user. Che @user.Nde @user"),
        ("Ehai ana.ñ+x@diario.com.py-pe.", "Ehai [email]-pe."),
        ("Tel.0981 123 456/0982-123456 (021) 44 55 66", "Tel.[phone]/[phone] [phone]"),
        (
            "+595 981 123456, wa.me/595981123456 +54 9 11 4567-8901",
            "[phone], wa.me/[phone] [phone]",
        ),
        ("0981123456-pe, 981 123 456", "[phone]-pe, [phone]"),
        (
            "https://x.com/ana/status/1 https://a.test/@ana/1",
            "https://x.com/user/status/1 https://a.test/@user/1",
        ),
        *(
            (text, text)
            for text in (
                "G. 16.021.500.000 ha 595.000.000, 2020-2021, 01-02-2024 09:30, ary 1991 2000",
                "amig@s ha tod@s, 10 @ 5, pingüino iporâ, 1600000000000000001",
            )
        ),
    ],
)
def test_masking(text, expected):
    assert masked(pa.array([None, text])).to_pylist() == [None, expected]


def test_what_is_masked_and_what_is_shareable(snapshot):
    text = f"@ana {GUARANI[0]} 0981123456"
    records = [
        {"data": {"id": "1600000000000000001", "text": text, "author_id": "7"}},
        {
            "id": "mastodon:https://a.test/users/ana/1",
            "url": "https://a.test/@ana/1",
            "text": GUARANI[1],
        },
        {"gn": text, "es": "Escriba a ana@a.test"},
    ]
    hidden = contents(snapshot(*records, formats=FORMATS))
    shown = b"".join(content for path, content in hidden.items() if path.suffix != ".parquet")
    assert not any(word in shown for word in (b"@ana", b"/ana/", b"ana@", b"0981123456"))
    assert text in [row["text"] for row in rows(snapshot(masks=False))]
    [post] = [row for row in rows(snapshot(shareable=True)) if row["source"] == "x"]
    assert {name for name, value in post.items() if value} == {
        "id",
        "source",
        "licence",
        "label",
        "split",
    }


def test_a_mastodon_post_does_not_change_the_addresses_of_its_neighbours(snapshot):
    urls = [f"https://a.test/@{name}/1" for name in ("ana", "eva")]
    folder = snapshot(
        {"id": f"mastodon:{urls[0]}", "url": urls[0], "text": GUARANI[0]},
        *({"id": url, "url": url, "text": GUARANI[1 + n]} for n, url in enumerate(urls)),
    )
    assert {(row["id"], row["url"]) for row in rows(folder)} == {
        ("mastodon:https://a.test/@user/1", "https://a.test/@user/1"),
        *zip(urls, urls, strict=True),
    }


def test_spelling_is_restored_only_on_request(snapshot):
    typed, restored = "@user mbaeichapa reime che iru", "@user mba'éichapa reime che irũ"
    folder = snapshot({"text": typed}, {"gn": typed, "es": "como estas"}, spelling="careful")
    [document], [pair] = rows(folder), rows(folder, "sentence_pairs")
    assert (document["text"], pair["guarani"], pair["spanish"]) == (
        restored,
        restored,
        "como estas",
    )
    assert manifest(folder)["models"]["spelling"]
    assert rows(snapshot())[0]["text"] == typed


def test_a_trainer_reads_a_corpus_through_a_query(ysyry):
    ingest(ysyry.corpus, [*numbered_posts(8), {"text": "mbaeichapa reime che iru"}], ysyry.folder)
    [inputs] = Source(str(ysyry.corpus), query="reime", spelling="careful").read(SPLITS)
    assert len(inputs.documents) == 3
    assert "mba'éichapa reime che irũ" in inputs.documents["text"].to_pylist()
    assert inputs.record["manifest"]["options"]["query"] == "reime"


def test_the_other_formats(snapshot):
    odd = f'=1+1 "{GUARANI[0]}" <b>&\u2028a\x85b\rc\td\x03\ne'
    folder = snapshot({"id": "1" * 19, "text": odd}, {"gn": odd, "es": "Hola"}, formats=FORMATS)
    [document], [pair] = rows(folder), rows(folder, "sentence_pairs")
    split = document["split"]
    assert document["text"] == odd
    [line] = (folder / f"jsonl/documents/{split}.jsonl").read_text().splitlines()
    assert json.loads(line)["text"] == odd
    assert (folder / f"text/{split}.txt").read_text().splitlines() == [pair["guarani"]]
    assert (folder / f"aligned/{split}.gn").read_text().splitlines() == [pair["guarani"]]
    assert (folder / f"aligned/{split}.es").read_text() == "Hola\n"
    [unit], _ = read(folder / f"tmx/{split}.tmx")
    assert (unit["text"], unit["spanish"]) == (pair["guarani"], "Hola")
    with (folder / f"csv/documents/{split}.csv").open(encoding="utf-8-sig", newline="") as file:
        [cells] = csv.DictReader(file)
    assert (cells["id"], cells["text"]) == (f"'{'1' * 19}", f"'{odd}")


LOAD = """
import datasets, sys
print([datasets.load_dataset(sys.argv[1], name).num_rows for name in (None, "sentence_pairs")])
"""


def test_other_tools_open_it_as_it_is(snapshot, tmp_path, monkeypatch):
    source = {"source": "<b>|radio", "licence": "CC BY 4.0"}
    folder = snapshot(
        *(post | source for post in numbered_posts(200)), *given_pairs(1), formats=FORMATS
    )
    counts = manifest(folder)["documents"]
    assert len(pandas.read_parquet(folder / "documents")) == 200
    assert polars.read_parquet(folder / "documents/*.parquet")["text"].n_unique() == 200
    assert duckdb.read_parquet(f"{folder}/documents/test.parquet").shape[0] == counts["test"]
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    loaded = subprocess.run([sys.executable, "-c", LOAD, folder], capture_output=True, text=True)
    pairs = {split: n for split, n in manifest(folder)["sentence_pairs"].items() if n}
    assert loaded.stdout.strip() == str([counts, pairs]), loaded.stderr
    assert "| &#60;b&#62;&#124;radio | 200 | 0 | CC BY 4.0 |" in (folder / "README.md").read_text()
