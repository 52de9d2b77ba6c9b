"""A writer that is stopped or overtaken between any two of its commits, with no servers."""

import os
import shutil
from itertools import count

import pyarrow as pa
import pytest

from tests.stories import article
from tests.support import DOUBTFUL, GUARANI, SPANISH, ingest, jsonl, numbered_posts, stored, write
from ysyry.core.records import AUTHOR, HELD, SITE, deletion_notices
from ysyry.langid import LanguageFilter
from ysyry.producers.files import read_posts
from ysyry.producers.options import ReadOptions
from ysyry.storage import table, upkeep
from ysyry.storage.corpus import Corpus
from ysyry.storage.rewriting import Rewriter
from ysyry.stream_processors import embedded
from ysyry.stream_processors.forget import forget

LATER = "2025-01-01T00:00:00Z"
BEFORE = [
    *(post | {"author": f"a{n % 3}"} for n, post in enumerate(numbered_posts(9))),
    {"id": "near", "text": DOUBTFUL["missed"], "author": "a0"},
    {"id": "bad", "text": GUARANI[0], "date": "never", "author": "a0"},
    *(article("bridge", code, site="radio") for code in ("gn", "es")),
    *(article(name, code) for name in ("vaccine", "drought") for code in ("gn", "es")),
]
CHANGES = [
    *numbered_posts(2, 20),
    {"id": "p1", "text": GUARANI[0], "edited_at": LATER},
    {"id": "p2", "text": SPANISH, "edited_at": LATER},
    {"id": "p4", "deleted": True},
    {"id": "p5", "text": GUARANI[3]},
    {"gn": GUARANI[0], "es": SPANISH},
    *(article("library", code) for code in ("gn", "es")),
    article("drought", "es", url="https://diario.example/gn/drought", updated_at=LATER),
    {"id": "https://diario.example/gn/vaccine", "deleted": True},
]
NOTICES = [(["a0"], AUTHOR), (["radio"], SITE), (["p7", "unknown"], HELD)]


def contents(location):
    names = sorted(path.name for path in location.iterdir() if path.name != "activity")
    return {name: stored(location, name) for name in names}


def test_a_replay_finishes_the_work_of_a_writer_stopped_before_any_commit(tmp_path, monkeypatch):
    ingest(location := tmp_path / "corpus", BEFORE, tmp_path)
    posts = read_posts([write(tmp_path / "changes.jsonl", jsonl(CHANGES))], ReadOptions())
    batch = pa.concat_tables([*posts, *(deletion_notices(*notice) for notice in NOTICES)])
    commit, left = table.KeyedTable._commit, []

    def remembering(self, rows, *removed):
        """Keeps what a kill at this moment would leave."""
        if len(rows) or any(map(len, removed)):
            left.append(shutil.copytree(location, tmp_path / str(len(left))))
        commit(self, rows, *removed)

    with monkeypatch.context() as patch:
        patch.setattr(table.KeyedTable, "_commit", remembering)
        embedded.run([batch], Corpus(location), LanguageFilter())
    expected = contents(location)
    assert len(left) > 12
    assert " ".join(row["id"][-7:] for row in expected["documents"]) == "library p1 p20 p21 p5 p8"
    for copy in left:
        embedded.run([batch], Corpus(copy), LanguageFilter())
        assert contents(copy) == expected, f"stopped after {copy.name} commits"


def test_a_site_is_forgotten_between_an_article_and_its_document(tmp_path, monkeypatch):
    writer = Corpus(tmp_path / "corpus", create=True)
    merge = writer.documents.merge

    def overtaken(rows, *arguments):
        if len(rows):
            forget(Corpus(writer.location), sites=["radio"])
        return merge(rows, *arguments)

    monkeypatch.setattr(writer.documents, "merge", overtaken)
    ingest(writer, [article("bridge", "gn", site="radio")], tmp_path)
    assert stored(writer.location) == stored(writer.location, "articles") == []


def test_a_writer_overtaken_between_its_edits_and_its_new_rows(tmp_path, monkeypatch):
    ingest(writer := Corpus(tmp_path / "corpus", create=True), numbered_posts(4), tmp_path)
    commit = writer.documents._commit

    def overtaken(*arguments):
        monkeypatch.setattr(writer.documents, "_commit", commit)
        commit(*arguments)
        ingest(writer.location, numbered_posts(2, 4), tmp_path)

    monkeypatch.setattr(writer.documents, "_commit", overtaken)
    edits = [post | {"edited_at": LATER} for post in numbered_posts(4)]
    tally = ingest(writer, [*edits, *numbered_posts(3, 4)], tmp_path)
    assert [row["id"] for row in stored(writer.location)] == [f"p{n}" for n in range(7)]
    assert (tally.kept, tally.duplicate) == (5, 2)


@pytest.mark.parametrize("rival", ["compacts", "erases", "deletes", "edits", "rewrites"])
def test_a_compaction_that_is_overtaken_changes_nothing(tmp_path, monkeypatch, rival):
    other = Corpus(tmp_path / "corpus", create=True)
    for first in range(0, 8, 2):
        ingest(other, numbered_posts(2, first), tmp_path)
    stale = Corpus(other.location)
    monkeypatch.setattr(upkeep, "_FILES_TO_COMPACT", 4)
    if rival in ("compacts", "erases"):
        other.documents.compact()
    else:
        monkeypatch.setattr(table, "_MOST_LISTED_IDS", int(rival != "rewrites"))
        change = {"deleted": True} if rival == "deletes" else {"edited_at": LATER}
        ingest(other, [numbered_posts(1)[0] | change], tmp_path)
    if rival == "erases":
        other.erase()
    expected = stored(other.location)
    stale.documents.compact()
    assert stored(other.location) == expected


RIVALS = {
    "adds": numbered_posts(1, 9),
    "deletes a neighbour": [{"id": "p1", "deleted": True}],
    "edits a neighbour": [{"id": "p1", "text": GUARANI[0], "edited_at": LATER}],
    "compacts": [],
}


@pytest.mark.parametrize("rival", RIVALS)
@pytest.mark.parametrize("before_commit", [0, 1])
def test_a_large_change_is_overtaken(tmp_path, monkeypatch, rival, before_commit):
    edits = [post | {"edited_at": LATER} for post in numbered_posts(8)[::2]]
    for name in ("in turn", "at once"):
        corpus = Corpus(tmp_path / name, create=True)
        for first in (0, 4):
            ingest(corpus, numbered_posts(4, first), tmp_path)
    ingest(tmp_path / "in turn", edits + RIVALS[rival], tmp_path)
    commit, commits, version = Rewriter._commit, count(), corpus.documents.version

    def overtaken(*arguments):
        if next(commits) == before_commit:
            ingest(other := Corpus(corpus.location), RIVALS[rival], tmp_path)
            if rival == "compacts":
                other.documents._delta.optimize.compact()
        commit(*arguments)

    monkeypatch.setattr(table, "_MOST_LISTED_IDS", 3)
    monkeypatch.setattr(Rewriter, "_commit", overtaken)
    ingest(corpus, edits, tmp_path)
    assert stored(corpus.location) == stored(tmp_path / "in turn")
    changed = {
        id_ for b in corpus.documents.changes(version, ["id"]) for id_ in b["id"].to_pylist()
    }
    assert changed == {record["id"] for record in edits + RIVALS[rival]}


def test_the_half_written_file_of_a_killed_writer_is_erased_in_time(tmp_path):
    ingest(corpus := Corpus(tmp_path / "corpus", create=True), numbered_posts(1), tmp_path)
    for upkeep_step in (corpus.erase, Corpus(corpus.location).vacuum_if_due):
        old, new = (
            write(tmp_path / f"corpus/documents/part-{name}.parquet#1", GUARANI[1]) for name in "ab"
        )
        os.utime(old, (0, 0))
        upkeep_step()
        assert (old.exists(), new.exists()) == (False, True)
