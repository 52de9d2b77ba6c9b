"""What researchers already have: platforms' JSON, the thesis's files and parallel text."""

import gzip
import json
import zipfile

import pytest

from tests.services import account, as_v2, commit
from tests.stories import STORIES, article
from tests.support import GUARANI, SPANISH, ingest, jsonl, read, stored, write
from ysyry.langid import LanguageFilter
from ysyry.producers import payloads
from ysyry.producers.files import find_inputs, read_posts
from ysyry.producers.options import ReadOptions
from ysyry.storage.corpus import Corpus
from ysyry.stream_processors.reprocess import reprocess

pytestmark = pytest.mark.usefixtures("forked")

GN, ES = STORIES["bridge"]
PAIRS = list(zip(GN, ES, strict=True))
POST = {"id": "1600000000000000001", "text": GUARANI[0], "author_id": "7"}


def rows_of(*paths):
    files = find_inputs(paths, ReadOptions()).files
    return [row for posts in read_posts(files, ReadOptions()) for row in posts.to_pylist()]


def pairs_of(*paths):
    return [(row["text"], row["spanish"]) for row in rows_of(*paths)]


def test_every_real_payload_ingests(ysyry, data):
    [tally] = ysyry.json("ingest", data / "api")
    assert tally["rejected"] == 0
    assert tally["drop_reasons"]["not_a_post"] == 143
    posts = [row for row in rows_of(data / "api") if row["text"]]
    assert len(posts) > 150
    assert all(row[name] for row in posts for name in ("url", "created_at", "licence"))
    assert sum(row["author"] is None for row in posts) <= 2


def test_skimming_reads_what_the_full_parser_does(data):
    lines = [line for path in data.glob("api/*/*") for line in path.read_bytes().splitlines()]
    assert [payloads.skim(line) for line in lines] == [
        payloads.posts_in(json.loads(line)) for line in lines
    ]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"data": [POST]}, indent=2).replace("\n", "\r\n"),
        "\ufeff" + json.dumps([{"data": POST}]),
        json.dumps(POST | {"conversation_id": POST["id"]}),
        jsonl([{"limit": {"track": 5}}, POST | {"__twarc": {}}]),
    ],
)
def test_x_as_people_save_it(tmp_path, content):
    posts, rejects = read(write(tmp_path / "saved", content))
    assert rejects == []
    assert (posts[-1]["id"], posts[-1]["author"]) == (f"x:{POST['id']}", "x:7")
    assert posts[-1]["created_at"].year == 2022


def test_a_cut_json_list_keeps_what_is_sound(tmp_path):
    content = json.dumps([{"text": text} for text in GUARANI], indent=1)
    posts, [reject] = read(write(tmp_path / "a.json", content[:-20]))
    assert [post["position"] for post in posts] == [2, 5, 8]
    assert "line 11" in reject["detail"]


@pytest.mark.parametrize(
    "event",
    [
        {"user_delete": {"id": 7}},
        {"data": {"user_protect": {"user": {"id": "7"}, "event_at": "2024-01-01"}}},
        account("did:plc:ana", "deleted") | {"time_us": 1},
        as_v2(account("did:plc:ana", "deleted") | {"time_us": 1, "seq": 1}),
    ],
)
def test_an_account_event_removes_its_posts_in_either_order(tmp_path, event):
    posts = [{"data": POST}, commit("did:plc:ana", "1", GUARANI[1]) | {"time_us": 1}]
    for name, batches in {"after": [posts, [event]], "before": [[event], posts]}.items():
        for batch in batches:
            ingest(tmp_path / name, batch, tmp_path)
        [left] = stored(tmp_path / name)
        assert left["source"] == ("x" if "did:plc" in str(event) else "bluesky")


def test_the_thesis_category_is_stored_and_outlives_reprocessing(ysyry):
    table = f"Tweet;Categoría\n{GUARANI[0]};b\n{GUARANI[1]};Deportes\n{SPANISH};A\n"
    ysyry("ingest", write(ysyry.folder / "tweets.csv", table), "--licence", "CC0")
    reprocess(Corpus(ysyry.corpus), LanguageFilter())
    rows = {row["text"]: row for row in stored(ysyry.corpus)}
    assert rows.keys() == set(GUARANI[:2])
    assert (rows[GUARANI[0]]["category"], rows[GUARANI[0]]["wordlist"]) == ("B", "given")
    assert (rows[GUARANI[1]]["wordlist"] != "given", rows[GUARANI[1]]["licence"]) == (True, "CC0")


@pytest.mark.parametrize("names", [("a.gn", "a.es"), ("a.gn-es.GRN.txt", "a.gn-es.spa.txt.gz")])
def test_line_aligned_files(tmp_path, names):
    guarani = write(tmp_path / names[0], "\ufeff" + "\r\n".join(["", *GN, "", ""]))
    text = "\n".join(["", *ES]).encode()
    spanish = write(tmp_path / names[1], gzip.compress(text) if "gz" in names[1] else text)
    assert pairs_of(spanish, guarani) == pairs_of(tmp_path) == PAIRS
    assert pairs_of(guarani) == [(line, None) for line in GN]


def test_files_of_unequal_length_are_refused_with_both_counts(ysyry):
    write(ysyry.folder / "a.gn", "\n".join(GN))
    write(ysyry.folder / "a.es", "\n".join(ES[:3]))
    assert "it has 4 lines and a.es has 3" in ysyry("ingest", ".", status=1).stderr
    assert not (ysyry.corpus / "sentence_pairs").exists()


def test_a_line_in_another_encoding_shifts_nothing(tmp_path):
    write(tmp_path / "a.gn", "\n".join(GN))
    write(tmp_path / "a.es", "\n".join(ES).encode().replace("río".encode(), b"r\xedo"))
    rows = rows_of(tmp_path)
    assert [row["spanish"] for row in rows] == [ES[0], None, *ES[2:]]
    assert (rows[1]["reason"], rows[1]["origin"][-4:]) == ("encoding", "a.es")


def tmx(pairs):
    units = "".join(
        f'<tu><tuv xml:lang="ES-py"><seg>{es}</seg></tuv><tuv xml:lang="en"><seg>Other</seg></tuv>'
        f'<tuv xml:lang="gug"><seg><bpt i="1">&lt;b&gt;</bpt><hi>{gn}</hi></seg></tuv></tu>\n'
        for gn, es in pairs
    )
    return f'<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx version="1.4"><body>\n{units}</body></tmx>'


def test_other_kinds_of_pairs(tmp_path):
    aligned = "".join(f"gn: {gn}\nes: {es}\n\n" for gn, es in PAIRS)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("set/abc_2020-01-02_03-04.aligned", aligned.replace("\n", "\r\n"))
        archive.writestr("__MACOSX/._abc.aligned", b"\0")
    for path in (
        write(tmp_path / "memory.tmx", tmx(PAIRS).encode("utf-16")),
        write(tmp_path / "memory.xml", tmx(PAIRS)),
        write(tmp_path / "unnamed", aligned),
        write(tmp_path / "a.tsv", "Guaraní\tEspañol\n" + "\n".join(map("\t".join, PAIRS))),
        write(tmp_path / "a.jsonl", jsonl({"gn": gn, "es": es} for gn, es in PAIRS)),
        tmp_path / "all.zip",
    ):
        assert pairs_of(path) == PAIRS, path


def test_a_cut_tmx_keeps_what_is_sound_and_reads_no_other_file(tmp_path):
    secret = write(tmp_path / "secret", "hidden")
    content = tmx([(GN[0], "Hola &x;"), *PAIRS]).replace(
        'SYSTEM "tmx14.dtd"', f'[<!ENTITY x SYSTEM "{secret.as_uri()}">]'
    )
    posts, [reject] = read(write(tmp_path / "a.tmx", content[:-40]))
    assert (len(posts), "damaged XML" in reject["detail"]) == (4, True)
    assert "hidden" not in str(posts)


def test_given_pairs_are_searched_and_outlive_the_pairing_of_news(ysyry):
    records = [{"gn": gn.replace(" ", "\u2028\t", 1), "es": es} for gn, es in PAIRS]
    assert ingest(ysyry.corpus, [*records, {"gn": GN[0], "es": ""}], ysyry.folder).kept == 4
    assert ingest(ysyry.corpus, records, ysyry.folder).duplicate == 4
    ingest(ysyry.corpus, [article("library", code) for code in ("gn", "es")], ysyry.folder)
    reprocess(Corpus(ysyry.corpus), LanguageFilter())
    assert len(stored(ysyry.corpus, "sentence_pairs")) == 7
    [hit] = ysyry.json("search", "ingeniera")
    assert (hit["guarani"], hit["spanish"], hit["score"]) == (*PAIRS[3], None)


def test_the_thesis_archive(data):
    rows = rows_of(data / "thesis" / "parallel_april.zip")
    assert not any(row["reason"] for row in rows)
    assert len({row["document"] for row in rows}) == 2652
    assert len(rows) > 14_000
