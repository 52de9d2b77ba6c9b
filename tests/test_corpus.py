import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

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
from ysyry.core.errors import CorpusError
from ysyry.core.records import DOCUMENTS
from ysyry.storage import table
from ysyry.storage.corpus import Corpus

pytestmark = pytest.mark.usefixtures("forked")

POST = {"id": "a", "text": GUARANI[0]}
EDIT = {"id": "a", "text": GUARANI[1], "edited_at": "2025-01-01T00:00:00Z"}
SPANISH_EDIT = {"id": "a", "text": SPANISH, "edited_at": "2025-01-02T00:00:00Z"}
LAST_EDIT = {"id": "a", "text": GUARANI[2], "edited_at": "2025-01-03T00:00:00Z"}
DELETION = {"id": "a", "deleted": True}


@pytest.fixture
def location(tmp_path):
    return tmp_path / "corpus"


def texts(location):
    return [row["text"] for row in stored(location)]


@pytest.mark.parametrize("together", [True, False], ids=["one batch", "one by one"])
@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([POST, DELETION, POST], []),
        ([POST, EDIT, LAST_EDIT], [GUARANI[2]]),
        ([POST, EDIT, SPANISH_EDIT], []),
        ([POST, SPANISH_EDIT, LAST_EDIT], [GUARANI[2]]),
        ([SPANISH_EDIT, LAST_EDIT, DELETION], []),
    ],
)
def test_edits_and_deletions_hold_in_any_order(tmp_path, records, expected, together):
    for number, order in enumerate(itertools.permutations(records)):
        location = tmp_path / str(number)
        for batch in [order] if together else [[record] for record in order]:
            ingest(location, batch, tmp_path)
        assert texts(location) == expected, order


def test_every_input_is_accounted_for_and_a_second_pass_changes_nothing(location, tmp_path):
    records = [
        POST,
        POST,
        {"id": "b", "text": GUARANI[0]},
        {"text": GUARANI[1]},
        {"text": GUARANI[1]},
    ]
    records += [{"text": SPANISH}, {"text": "😂"}, {"text": ""}, {"id": "c", "deleted": True}]
    records += [{"id": "c", "text": GUARANI[3]}, {"no": "text"}, {"id": "a", "text": GUARANI[3]}]

    first = ingest(location, records, tmp_path).as_json()
    before = sorted(location.rglob("*"))
    second = ingest(location, records, tmp_path).as_json()

    assert first == {
        "read": 12,
        "kept": 3,
        "duplicate": 2,
        "dropped": 5,
        "rejected": 2,
        "drop_reasons": dict.fromkeys(
            ["not_guarani", "no_words", "empty", "deletion_notice", "deleted"], 1
        ),
        "reject_reasons": {"no_text": 1, "id_conflict": 1},
    }
    assert second == first | {"kept": 0, "duplicate": 5}
    assert sorted(location.rglob("*")) == before


@pytest.mark.parametrize("where", ["folder", "object store"])
def test_many_edits_and_deletions_at_once(request, location, tmp_path, monkeypatch, where):
    if where == "object store":
        location = f"{request.getfixturevalue('bucket')}/corpus"
    monkeypatch.setattr(table, "_MOST_LISTED_IDS", 3)
    ingest(location, posts := numbered_posts(12), tmp_path)
    edits = [post | {"text": GUARANI[0], "edited_at": "2025-01-01"} for post in posts[:5]]
    ingest(location, [*edits, *({"id": p["id"], "deleted": True} for p in posts[6:])], tmp_path)
    assert texts(location) == [*[GUARANI[0]] * 5, posts[5]["text"]]


def test_another_text_under_a_known_id_overwrites_nothing_and_is_not_lost(location, tmp_path):
    ingest(location, [POST], tmp_path)
    ingest(location, [{"id": "b", "text": SPANISH}, {"id": "a", "text": GUARANI[1]}], tmp_path)
    [reject] = stored(location, "rejects")
    assert texts(location) == [GUARANI[0]]
    assert (reject["reason"], reject["position"], reject["raw"]) == ("id_conflict", 2, GUARANI[1])


def test_the_same_words_under_a_known_id_are_a_duplicate(location, tmp_path):
    resaved = POST | {"text": POST["text"].replace("'", "’").replace(" ", "\xa0")}
    assert ingest(location, [POST, resaved], tmp_path).duplicate == 1


def test_text_is_stored_untouched_under_the_declared_schema(location, tmp_path):
    text = "Iporâ\u200e ha ipora\u0303 ko pingüino,\u2028\tmba´e \x03 =1+1 <script> &amp;"
    ingest(location, [{"text": text}], tmp_path)
    assert texts(location) == [text]
    [file] = (location / "documents").glob("*.parquet")
    assert pq.read_schema(file).names == DOCUMENTS.names
    assert not any(
        "pingüino" in log.read_text() for log in location.glob("documents/_delta_log/*.json")
    )


def test_a_writer_that_races_a_deletion_applies_it(location, tmp_path, monkeypatch):
    writer = Corpus(location, create=True)
    merge = writer.documents.merge

    def after_another_deleted(*arguments):
        ingest(location, [DELETION], tmp_path)
        return merge(*arguments)

    monkeypatch.setattr(writer.documents, "merge", after_another_deleted)
    ingest(writer, [POST], tmp_path)
    assert texts(location) == []


def test_a_deletion_that_was_stored_but_not_applied_is_finished_by_the_next_writer(
    location, tmp_path, monkeypatch
):
    ingest(location, [POST], tmp_path)
    killed = Corpus(location)
    monkeypatch.setattr(killed.forgetting, "apply", lambda *_: None)
    ingest(killed, [DELETION], tmp_path)
    assert texts(location) == [GUARANI[0]]
    ingest(location, [{"text": SPANISH}], tmp_path)
    assert texts(location) == []


def test_a_writer_on_a_stale_version_decides_again(location, tmp_path, monkeypatch):
    writer, append = Corpus(location, create=True), table.write_deltalake

    def overtaken(*arguments, **options):
        monkeypatch.setattr(table, "write_deltalake", append)
        ingest(location, numbered_posts(5), tmp_path)
        append(*arguments, **options)

    monkeypatch.setattr(table, "write_deltalake", overtaken)
    tally = ingest(writer, numbered_posts(8), tmp_path)
    assert (tally.kept, tally.duplicate, len(stored(location))) == (3, 5, 8)


@pytest.mark.parametrize("where", ["folder", "object store"])
def test_processes_given_the_same_ids_at_once(request, location, tmp_path, where):
    if where == "object store":
        location = f"{request.getfixturevalue('bucket')}/corpus"
    path = write(
        tmp_path / "posts.jsonl", jsonl([*numbered_posts(5000), {"id": "p7", "deleted": True}])
    )
    command = [*COMMAND, "ingest", path, "--corpus", location, "--json"]
    writers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    assert sum(json.loads(writer.communicate()[0])["kept"] for writer in writers) == 4999
    assert len({row["id"] for row in stored(location)}) == len(stored(location)) == 4999


def test_every_command_on_an_object_store(ysyry, bucket, tmp_path):
    on_s3 = {"YSYRY_CORPUS": f"{bucket}/nested/corpus/"}
    assert "no corpus" in ysyry("stats", status=1, **on_s3).stderr
    corpus = Corpus(on_s3["YSYRY_CORPUS"], create=True)
    for post in numbered_posts(20):
        ingest(corpus, [post], tmp_path)
    assert len(corpus.documents.file_sizes()) < 10
    ysyry("forget", "p0", **on_s3)
    assert ysyry.json("stats", **on_s3)[0]["documents"] == 19
    assert sorted(ysyry.hits("mbaeichapa", **on_s3)) == ["p12", "p16", "p4", "p8"]
    ysyry("export", "out", **on_s3)
    assert pq.read_table(tmp_path / "out/documents").num_rows == 19


FLUSHES = """
import sys
import pyarrow as pa
from tests.support import Corpus, LanguageFilter, numbered_posts
from ysyry.core.records import POSTS
from ysyry.stream_processors.sink import Sink
from ysyry.stream_processors.steps import process
sink = Sink(Corpus(sys.argv[1], create=True), LanguageFilter())
# As after a kill, the last few records come again.
for post in numbered_posts(500)[max(int(sys.argv[2]) - 5, 0) :]:
    sink.add(process(pa.Table.from_pylist([post], POSTS), LanguageFilter()))
    sink.flush()
"""


def test_500_flushes_are_compacted_and_survive_kills(location):
    command, done = [sys.executable, "-c", FLUSHES, location], 0
    # The first compaction is at version 17, and the first checkpoint at 100.
    for version in (16, 32, 99, 250):
        with subprocess.Popen([*command, str(done)], cwd=ROOT) as writer:
            wait_for((location / f"documents/_delta_log/{version:020}.json").exists, pause=0.001)
            writer.kill()
        done = len(stored(location))
    subprocess.run([*command, str(done)], cwd=ROOT, check=True)
    assert sorted(texts(location)) == sorted(post["text"] for post in numbered_posts(500))
    assert len(DeltaTable(location / "documents").file_uris()) < 20


@pytest.mark.parametrize("name", ["ñe'ẽ ryru", "100% #1?", "a%20b"])
def test_odd_folder_names(tmp_path, name):
    for _ in range(2):
        ingest(tmp_path / name, [POST], tmp_path)
    assert Corpus(tmp_path / name).stats()["documents"] == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted([name, "posts.jsonl"])


def test_a_later_format_is_refused(location, tmp_path):
    ingest(location, [POST], tmp_path)
    DeltaTable(location / "documents").alter.set_table_properties(
        {"ysyry.formatVersion": "99"}, raise_if_not_exists=False
    )
    with pytest.raises(CorpusError, match=r"format 99.*upgrade"):
        Corpus(location)


def test_a_corpus_of_format_2_opens_whole(ysyry):
    shutil.copytree(Path(__file__).with_name("corpora") / "format-2", ysyry.corpus)
    [stats] = ysyry.json("stats")
    counted = ("documents", "articles", "sentence_pairs", "rejects", "deletions", "forgotten")
    assert [stats[name] for name in counted] == [15, 2, 5, 1, 1, {"author": 1}]
    assert ysyry.json("search", "anga")[0]["reviewed_label"] == "jopara"
    assert len(ysyry.hits("--spanish", "puente")) == 2
    again = ingest(ysyry.corpus, [{"text": GUARANI[3], "author": "eva"}], ysyry.folder)
    assert again.dropped == {"deleted": 1}


def test_a_corpus_of_format_1_is_indexed_and_upgraded_by_a_write(ysyry, opensearch):
    shutil.copytree(Path(__file__).with_name("corpora") / "format-1", ysyry.corpus)
    before = {name: stored(ysyry.corpus, name) for name in ("documents", "rejects")}
    index = ("--elasticsearch", opensearch)
    ysyry("indexer", "--once", *index)
    assert ysyry.json("stats")[0]["format_version"] == 1
    new = {"id": "new", "text": "Mba'e piko rejapo", "author": "ana", "licence": "CC0"}
    ingest(ysyry.corpus, [new, {"no": "text"}, {"id": "demo:2", "deleted": True}], ysyry.folder)
    ysyry("indexer", "--once", *index)
    assert ysyry.json("stats")[0]["format_version"] == 2
    assert ysyry.json("search", "mbae") == ysyry.json("search", "mbae", *index)
    assert sorted(ysyry.hits("mbae")) == ["demo:11", "demo:4", "new", "radio-3"]
    for name, rows in before.items():
        after = [{key: row[key] for key in rows[0]} for row in stored(ysyry.corpus, name)]
        assert [row.get("id") for row in rows if row not in after] in ([], ["demo:2"])


def test_a_corpus_of_format_1_opens_whole(ysyry):
    shutil.copytree(Path(__file__).with_name("corpora") / "format-1", ysyry.corpus)
    [stats] = ysyry.json("stats")
    assert (stats["documents"], stats["rejects"], stats["deletions"]) == (12, 1, 1)
    assert sum(ysyry.json("export", "out")[0]["documents"].values()) == 12
    assert ysyry.hits("mbae") == ["radio-3", "demo:11", "demo:4", "demo:2"]
    [again] = ysyry.json("ingest", ROOT / "examples")
    assert (again["kept"], again["drop_reasons"]["deleted"]) == (0, 1)
