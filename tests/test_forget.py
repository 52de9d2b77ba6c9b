"""Forgetting ids, authors and sites: for good, and off the disk."""

import os
import re
import time

import pyarrow.parquet as pq
import pytest
from deltalake.fs import DeltaStorageHandler
from pyarrow.fs import FileSelector, PyFileSystem

from tests.stories import article
from tests.support import GUARANI, ingest, jsonl, stored
from ysyry.core.errors import YsyryError
from ysyry.storage.corpus import Corpus
from ysyry.stream_processors.forget import forget

pytestmark = pytest.mark.usefixtures("forked")

RECORDS = [
    {"id": "a", "text": f"{GUARANI[0]} uno", "author": "Ana"},
    {"id": "a", "text": f"{GUARANI[1]} conflicto"},
    {"id": "b", "text": f"{GUARANI[1]} dos", "user": {"id": "eva"}},
    {"id": "c", "text": f"{GUARANI[1]} fecha", "author": "eva", "date": "ayer"},
    {"id": "d", "text": f"{GUARANI[2]} tres", "url": "https://blog.Diario.example/1"},
    {"id": "e", "text": f"{GUARANI[3]} cuatro", "url": "https://otrodiario.example/diario.example"},
    *(article("bridge", code) for code in ("gn", "es")),
]


def on_disk(location):
    files = (path for path in location.rglob("*") if path.is_file())
    return "".join(
        str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text()
        for path in files
    )


@pytest.mark.parametrize(
    ("arguments", "gone"),
    [
        (["a"], ["uno", "conflicto"]),
        (["--author", "@EVA"], [" dos", " fecha"]),
        (["--author-of", "b"], [" dos", " fecha"]),
        (["--site", "https://www.diario.example/"], [" tres", "Benítez"]),
    ],
)
def test_forgotten_text_leaves_the_disk_and_stays_out(ysyry, arguments, gone):
    ingest(ysyry.corpus, RECORDS, ysyry.folder)
    assert all(word in on_disk(ysyry.corpus) for word in gone)
    ysyry("forget", *arguments)
    ingest(ysyry.corpus, RECORDS, ysyry.folder)
    left = on_disk(ysyry.corpus)
    assert [word for word in gone if word in left] == []
    assert "cuatro" in str(stored(ysyry.corpus))
    assert len(stored(ysyry.corpus)) == (3 if "--site" in arguments else 4)


def test_a_site_by_its_declared_name_and_a_sentence_pair_by_its_id(tmp_path):
    corpus = Corpus(location := tmp_path / "corpus", create=True)
    articles = [article("bridge", code, site="Radio") for code in ("gn", "es")]
    ingest(corpus, articles, tmp_path)
    forget(corpus, [stored(location, "sentence_pairs")[0]["id"]])
    ingest(corpus, [articles[0] | {"updated_at": "2025-01-01"}], tmp_path)
    assert len(stored(location, "sentence_pairs")) == 3
    forget(corpus, sites=["radio"])
    assert [stored(location, t) for t in ("documents", "articles", "sentence_pairs")] == [[]] * 3


def test_strangers_who_are_forgotten_cost_no_reading_of_the_documents(tmp_path, monkeypatch):
    corpus = Corpus(location := tmp_path / "corpus", create=True)
    ingest(corpus, RECORDS[:3], tmp_path)
    forget(corpus, authors=["first"], sites=["first.example"])
    with monkeypatch.context() as patch:
        for reader in ("scan", "read_file"):
            patch.setattr(corpus.documents, reader, None)
        # Enough for the blocks to be compacted.
        for number in range(18):
            forget(corpus, authors=[f"stranger{number}"])
    forget(corpus, authors=["ana"])
    assert [row["id"] for row in stored(location)] == ["b"]


def test_the_author_of_a_spanish_article(tmp_path):
    corpus = Corpus(location := tmp_path / "corpus", create=True)
    ingest(corpus, [article("bridge", "es") | {"author": "eva"}, RECORDS[2]], tmp_path)
    forget(corpus, authors_of=[stored(location, "articles")[0]["id"]])
    assert stored(location) == stored(location, "articles") == []


def test_the_index_forgets_too(ysyry, opensearch):
    ingest(ysyry.corpus, RECORDS[:5], ysyry.folder)
    index = {"YSYRY_ELASTICSEARCH": opensearch}
    ysyry("indexer", "--once", **index)
    assert ysyry.hits("dos", **index) == ["b"]
    ysyry("forget", "--author", "eva", **index)
    assert ysyry.hits("dos", **index) == []
    assert "built" not in ysyry("indexer", "--once", **index).stderr


def test_a_deletion_in_an_archive_is_erased_when_the_command_ends(ysyry):
    ingest(ysyry.corpus, RECORDS[:1], ysyry.folder)
    ysyry("ingest", stdin=jsonl([{"id": "a", "deleted": True}]))
    assert "uno" not in on_disk(ysyry.corpus)


@pytest.mark.parametrize("where", ["folder", "object store"])
def test_erasing_spares_a_file_that_another_writer_is_about_to_commit(request, tmp_path, where):
    location = (
        f"{request.getfixturevalue('bucket')}/corpus" if where != "folder" else tmp_path / "c"
    )
    corpus = Corpus(location, create=True)
    ingest(corpus, [RECORDS[0], RECORDS[2]], tmp_path)
    forget(corpus, ["a"])
    files = PyFileSystem(DeltaStorageHandler(f"{location}/documents"))
    files.copy_file(next(iter(corpus.documents.file_sizes())), "part-uncommitted.parquet")
    corpus.erase()
    left = {file.path for file in files.get_file_info(FileSelector("", recursive=True))}
    expected = {"part-uncommitted.parquet", *corpus.documents.file_sizes()}
    assert {name for name in left if name.endswith(".parquet")} == expected


def test_an_indexer_whose_changes_were_erased_rebuilds(ysyry, opensearch):
    ingest(corpus := Corpus(ysyry.corpus, create=True), RECORDS[:3], ysyry.folder)
    index = ("--elasticsearch", opensearch)
    ysyry("indexer", "--once", *index)
    forget(corpus, ["b"])
    corpus.erase()
    assert "built" in ysyry("indexer", "--once", *index).stderr
    assert ysyry.hits("--kind", "document", *index) == ["a"]


def test_upkeep_erases_once_half_the_stated_time_has_passed(tmp_path, monkeypatch):
    location = tmp_path / "corpus"
    ingest(location, RECORDS[:1], tmp_path)
    ingest(location, [{"id": "a", "deleted": True}], tmp_path)
    earlier = time.time() - 2 * 3600
    for path in location.glob("documents/**/*.*"):
        if path.suffix == ".json":
            dated = f'"deletionTimestamp":{earlier * 1000:.0f}'
            path.write_text(re.sub(r'"deletionTimestamp":\d+', dated, path.read_text()))
        os.utime(path, (earlier, earlier))
    monkeypatch.setenv("YSYRY_ERASE_HOURS", "2")
    corpus = Corpus(location)
    assert "uno" in on_disk(location)
    assert (corpus.vacuum_if_due(), corpus.vacuum_if_due()) == (True, False)
    assert "uno" not in on_disk(location)


def test_authors_are_hashed_with_a_key(tmp_path, monkeypatch):
    def hashed(name):
        ingest(tmp_path / name, RECORDS[:1], tmp_path)
        return stored(tmp_path / name)[0]["author"]

    assert hashed("one") != hashed("two")
    assert "Ana" not in on_disk(tmp_path / "one")
    monkeypatch.setenv("YSYRY_AUTHOR_KEY", "a key kept elsewhere")
    assert hashed("three") == hashed("four")
    assert "elsewhere" not in on_disk(tmp_path / "three")
    with pytest.raises(YsyryError, match="unset"):
        hashed("one")
    monkeypatch.delenv("YSYRY_AUTHOR_KEY")
    with pytest.raises(YsyryError, match="set YSYRY_AUTHOR_KEY"):
        hashed("three")
