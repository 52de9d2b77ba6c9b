"""A corpus on a disk that is full or read-only."""

import errno
import os
import subprocess
from contextlib import closing, suppress

import pytest

from tests.pipeline import Pipeline
from tests.support import ingest, numbered_posts, stored, wait_for
from ysyry.core.errors import CorpusError
from ysyry.storage import table, upkeep

pytestmark = pytest.mark.usefixtures("forked")

PAGE = 4096


class Disk:
    """A small file system of its own, since root may write to any folder."""

    def __init__(self, folder):
        self.folder, self._filler = folder, folder / "filler"

    def mount(self, *options):
        command = ["mount", *options, self.folder]
        return subprocess.run(command, capture_output=True).returncode == 0

    def fill(self, spare=0):
        with self._filler.open("wb", buffering=0) as filler:
            with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):  # noqa: PT012
                while True:
                    filler.write(bytes(2**20))
            filler.truncate(filler.tell() - spare)

    def protect(self):
        # It fails while a file is open for writing.
        wait_for(lambda: self.mount("-o", "remount,ro"))

    def mend(self):
        assert self.mount("-o", "remount,rw")
        self._filler.unlink(missing_ok=True)


@pytest.fixture
def disk(tmp_path):
    (made := Disk(tmp_path / "disk")).folder.mkdir()
    if not made.mount("-t", "tmpfs", "-o", "size=8m", "tmpfs"):
        # Not `unavailable`: no install can give a container the right to mount.
        pytest.skip("mounting a tmpfs needs root, with CAP_SYS_ADMIN")
    yield made
    subprocess.run(["umount", "--lazy", made.folder], check=True)


def test_a_worker_waits_for_the_disk_and_acknowledges_nothing(disk, tmp_path, group, elasticsearch):
    with closing(Pipeline(tmp_path, group, elasticsearch)) as pipeline:
        pipeline.corpus = str(disk.folder / "corpus")
        worker = pipeline.worker()
        pipeline.send(100)
        pipeline.indexer()
        pipeline.check()
        for spoil, number in ((disk.fill, errno.ENOSPC), (disk.protect, errno.EROFS)):
            spoil()
            pipeline.send(100)
            wait_for(lambda said=os.strerror(number): worker.log().count(said) >= 2)  # noqa: B008
            assert group.lag() == 102
            disk.mend()
            pipeline.check()


@pytest.mark.parametrize("most_listed", [10, 0], ids=["few changes", "many"])
def test_the_disk_fills_at_each_point_of_a_write(disk, tmp_path, monkeypatch, most_listed):
    """Each attempt has a page more, so it gets further: data, log, change feed and compaction."""
    monkeypatch.setattr(upkeep, "_FILES_TO_COMPACT", 2)
    monkeypatch.setattr(table, "_MOST_LISTED_IDS", most_listed)
    posts, corpus = numbered_posts(6), disk.folder / "corpus"
    edit = posts[0] | {"text": posts[1]["text"], "edited_at": "2025-01-01"}
    failures = 0
    for records in (posts[:3], [*posts[3:], edit, {"id": "p2", "deleted": True}]):
        for pages in range(100):
            disk.fill(pages * PAGE)
            with suppress(CorpusError):
                ingest(corpus, records, tmp_path)
                break
            failures += 1
    assert failures > 6
    expected = [(post["id"], post["text"]) for post in (edit, posts[1], *posts[3:])]
    assert [(row["id"], row["text"]) for row in stored(corpus)] == expected


def test_a_command_says_that_the_disk_is_full(disk, ysyry):
    disk.fill()
    told = ysyry("ingest", "--corpus", disk.folder / "corpus", stdin="Maitei", status=1).stderr
    assert str(disk.folder) in told
    assert os.strerror(errno.ENOSPC) in told
