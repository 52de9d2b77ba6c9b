"""The snapshot that the translator is measured on, and the test sets kept out of it."""

import gzip
import zipfile
import zlib
from pathlib import Path

from benchmarks.processes import ysyry
from benchmarks.stream import DATA
from ysyry.core.texts import read_lines
from ysyry.parallel.sentences import one_line, split_sentences

# Settings are chosen on FLORES and on the snapshot's validation split, never on the other two.
TEST_SETS = ("americasnlp", "news", "flores")
_SPANISH = ("commonvoice", "brighter", "lingua", "tweetlid")


def prepare(folder: Path) -> None:
    """Writes `snapshot`, `spanish.txt`, and NAME.gn and NAME.es for each test set."""
    articles = folder / "thesis"
    articles.mkdir(parents=True)
    tests = {"news": _split_news(articles)}
    for name in ("americasnlp", "flores"):
        tests[name] = {c: read_lines(DATA / "parallel" / f"{name}.dev.{c}") for c in ("gn", "es")}
    held_out = []
    for name, sides in tests.items():
        for code, lines in sides.items():
            _write(folder / f"{name}.{code}", lines)
            # Jojajovai has much of the same news, cut at other places.
            held_out += [*lines, *(part for line in lines for part in split_sentences(line))]
    _write(folder / "held-out.txt", held_out)
    corpus = ("--corpus", folder / "corpus")
    news = (DATA / "news").glob("spl.articles.*")
    ysyry("ingest", articles, DATA / "parallel", DATA / "guarani", *news, *corpus)
    ysyry("export", folder / "snapshot", "--exclude", folder / "held-out.txt", *corpus)
    (folder / "spanish.txt").write_bytes(
        b"".join(
            gzip.decompress((DATA / "other" / n / "spa.txt.gz").read_bytes()) for n in _SPANISH
        )
    )


def _split_news(training: Path) -> dict[str, list[str]]:
    """A tenth of the thesis's articles, by a hash of their names. The others go to `training`."""
    sides: dict[str, list[str]] = {"gn": [], "es": []}
    with zipfile.ZipFile(DATA / "thesis" / "parallel_april.zip") as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".aligned")):
            if zlib.crc32(name.encode()) % 10:
                (training / Path(name).name).write_bytes(archive.read(name))
                continue
            for block in archive.read(name).decode().split("gn: ")[1:]:
                for lines, text in zip(sides.values(), block.split("\nes: "), strict=True):
                    lines.append(one_line(text))
    return sides


def _write(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
