import gzip
import json
import unicodedata

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.alignment import measure
from tests.stories import STORIES, line_pairs
from tests.support import jsonl, write
from ysyry.core.errors import InputError
from ysyry.parallel import align, load_model
from ysyry.parallel.model_file import MODEL_FILE, SHIPPED

pytestmark = pytest.mark.usefixtures("forked")

GN, ES = ([line for sides in STORIES.values() for line in sides[side]] for side in (0, 1))


def pairs(guarani, spanish, model=None):
    links = align(guarani, spanish, model)
    assert sorted(i for link in links for i in link.guarani) == list(range(len(guarani)))
    assert sorted(j for link in links for j in link.spanish) == list(range(len(spanish)))
    assert all(0 <= link.score <= 1 for link in links)
    return [link[:2] for link in links if link.guarani and link.spanish]


@pytest.fixture(scope="module")
def bible(data):
    """The one parallel text that the shipped model has not seen."""
    paths = (data / "parallel" / f"bible.{code}.gz" for code in ("gn", "es"))
    return [gzip.decompress(path.read_bytes()).decode().split("\n")[:-1] for path in paths]


def test_joined_dropped_and_moved_sentences():
    guarani = [GN[8], GN[0], f"{GN[1]} {GN[2]}", GN[4], GN[5], GN[6], GN[12]]
    spanish = [*ES[:5], f"{ES[5]} {ES[6]}", *ES[7:10]]
    assert pairs(guarani, spanish) == [
        ((0,), (7,)),
        ((1,), (0,)),
        ((2,), (1, 2)),
        ((3,), (4,)),
        ((4, 5), (5,)),
    ]


def test_order_is_only_a_hint():
    assert pairs(GN, ES[::-1]) == [((i,), (len(ES) - 1 - i,)) for i in range(len(GN))]


def test_unrelated_texts_have_next_to_no_links():
    assert len(pairs(GN[:7], ES[7:])) <= 1
    assert min(link.score for link in align(GN[:4], ES[4:7])) > 0.5


def test_spelling_and_containers_do_not_matter():
    retyped = [unicodedata.normalize("NFD", line).replace("'", "’") for line in GN]
    assert pairs(retyped, ES) == pairs(GN, ES)
    assert align(pa.array(GN), tuple(ES)) == align(iter(GN), np.array(ES)) == align(GN, ES)


@pytest.mark.parametrize("odd", [[], [""], [None, " ", "."], ["😂", "x" * 10**6], [""] * 5000])
def test_odd_sentences_have_no_partner(odd):
    assert pairs(odd, ES) == pairs(GN, odd) == []
    assert {((i,), (len(odd) + i,)) for i in range(len(GN))} <= set(pairs(GN + odd, odd + ES))


def test_wrong_arguments():
    with pytest.raises(TypeError, match="split_sentences"):
        align("Maitei", "Hola")
    with pytest.raises(InputError, match="500,001 sentences are over the limit"):
        align(["a"] * 500_001, ES)


def test_accuracy_and_calibration_on_unseen_text(data, bible):
    result = measure(data, *(side[:3000] for side in bible), align)
    assert result.f1 > 0.88
    assert result.calibration_error < 0.05


def test_books_with_a_moved_and_a_missing_part(bible):
    order = [*range(1500, 2000), *range(1000), *range(2000, 3000)]
    found = pairs([bible[0][i] for i in order], bible[1][:3000])
    right = [gn[0] for gn, es in found if (order[gn[0]],) == es and len(gn) == 1]
    assert len(right) > 0.95 * len(found)
    assert sum(i < 500 for i in right) > 400
    assert len(right) > 0.85 * len(order)


def test_the_command(ysyry):
    write(ysyry.folder / "a.txt", f"{GN[0]}\r\n{' '.join(GN[1:3])}\r\n".encode("utf-8-sig"))
    write(ysyry.folder / "b.txt", f"{ES[0]}\n\n{''.join(ES[1:4])}".replace("río ", "río\u2028"))
    rows = [line.split("\t") for line in ysyry("align", "a.txt", "b.txt").stdout.splitlines()]
    assert [tuple(row[1:]) for row in rows] == list(zip(GN[:3], ES, strict=False))
    *_, alone = ysyry.json("align", "a.txt", "b.txt", "--all")
    assert (alone["guarani"], alone["spanish"], alone["spanish_text"]) == ([], [3], ES[3])
    assert ysyry("align", "a.txt", "b.txt", "--min-score", 1).stdout.count("\n") < 3

    ysyry("align", "a.txt", "b.txt", "-o", "out")
    written = [(ysyry.folder / f"out.{code}").read_text().splitlines() for code in ("gn", "es")]
    assert written == [GN[:3], ES[:3]]
    assert "out.gn exists" in ysyry("align", "a.txt", "b.txt", "-o", "out", status=1).stderr


def test_lines_keep_their_numbers_and_stay_text(ysyry):
    write(ysyry.folder / "b.txt", f"\n{ES[0]}\n={ES[1]}".replace("río ", "río\r\t"))
    arguments = ("align", "-", "b.txt", "--lines")
    links = ysyry.json(*arguments, stdin="\n".join(GN[:2]))
    assert [(link["guarani"], link["spanish"]) for link in links] == [([0], [1]), ([1], [2])]
    assert ysyry(*arguments, stdin="\n".join(GN[:2])).stdout.endswith(f"\t ={ES[1]}\n")


def test_documents_as_json_lines(ysyry):
    records = [{"guarani": "\n".join(gn), "spanish": es} for gn, es in STORIES.values()]
    links = ysyry.json("align", stdin=jsonl(records))
    assert {(link["guarani_text"], link["spanish_text"]) for link in links} == line_pairs(*STORIES)
    assert links[-1]["line"] == 4
    broken = jsonl(records[:1]) + json.dumps({"guarani": "a"})
    assert "line 2: expected" in ysyry("align", stdin=broken, status=1).stderr


def test_another_encoding_is_named(ysyry):
    write(ysyry.folder / "b.txt", f"Hola\n{ES[0]}".encode("cp1252"))
    error = ysyry("align", "b.txt", "b.txt", status=1).stderr
    assert "b.txt, line 2: not UTF-8" in error
    assert "--encoding" in error
    assert "Concepción" in ysyry("align", "b.txt", "b.txt", "--encoding", "cp1252", "--all").stdout


def test_the_shipped_model_is_small_and_a_damaged_one_is_refused(tmp_path):
    assert (SHIPPED / MODEL_FILE).stat().st_size < 10**7
    arrays = dict(np.load(SHIPPED / MODEL_FILE))
    for name in ("targets", "bounds"):
        np.savez(tmp_path / MODEL_FILE, **arrays | {name: arrays[name] + 10**6})
        with pytest.raises(InputError, match="not a model from"):
            load_model(tmp_path)


def test_training(ysyry, data):
    (folder := ysyry.folder / "parallel").mkdir()
    for code, count in (("gn", 1500), ("es", 1499)):
        lines = (data / "parallel" / f"jojajovai.train.{code}").read_bytes().split(b"\n")
        write(folder / f"news.{code}", b"\n".join(lines[:count]))
    error = ysyry("train", "aligner", folder, status=1).stderr
    assert "1,500 lines" in error
    assert "1,499" in error

    write(folder / "news.es", b"\n".join(lines[:1500]))
    ysyry("train", "aligner", folder)
    model = load_model(ysyry.folder / "aligner-model")
    assert sum(gn == es for gn, es in pairs(GN, ES, model)) >= len(GN) - 1
