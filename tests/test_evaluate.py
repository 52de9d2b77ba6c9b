"""`ysyry evaluate`, against sacreBLEU and NLTK. The sentences are model-written."""

import csv
import random
import subprocess
import sys
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import lxml.html
import pytest
import Stemmer
from nltk.translate.meteor_score import meteor_score
from nltk.translate.nist_score import corpus_nist
from sacrebleu.metrics import BLEU, CHRF, TER

from benchmarks.evaluation import damaged
from tests.support import GUARANI, write
from ysyry.core.errors import InputError
from ysyry.core.texts import read_lines
from ysyry.training.evaluation import (
    Preparation,
    Settings,
    Translations,
    evaluate,
    prepare,
    read_translations,
    sacre,
)

pytestmark = pytest.mark.usefixtures("forked")

REFERENCE = [
    "El río crece cuando llueve mucho.",
    "¿Dónde están los niños?",
    "Mañana abre la feria.",
]
OUTPUT = ["El río crecía si llueve mucho.", "¿Dónde está el niño?", "La feria abre mañana."]
ODD = ["", "a", "1.5,3 -2-x &amp; <skipped>", "a.\t.b 1.\xa0,2 ..3 (sí)", "ΟΔΟΣ İ \u2028 😂", " , "]


def scores(systems, *references, **settings):
    found = evaluate(Translations.of(systems, *references), Settings(resamples=0, **settings))
    return [{name: each.value for name, each in row.scores.items()} for row in found.results]


def save(path, lines):
    path.parent.mkdir(exist_ok=True)
    return write(path, "".join(f"{line}\n" for line in lines))


@pytest.fixture
def spanish(data):
    return read_lines(data / "parallel/jojajovai.dev.es")[:60]


@pytest.fixture
def pair(tmp_path):
    return save(tmp_path / "out.txt", OUTPUT), save(tmp_path / "ref.es", REFERENCE)


@pytest.mark.parametrize(("count", "beta"), [(1, 2), (3, 0.5)])
def test_scores_and_signatures_are_sacrebleus(spanish, count, beta, monkeypatch):
    monkeypatch.setattr(sacre, "_BLOCK_WORDS", 50)
    if count > 1:
        monkeypatch.setattr(sacre, "_FEW_CELLS", 0)
    lines = spanish[:30] + ODD
    references = [lines, damaged(lines, 0.3, 7), lines[:30] + ODD[::-1]][:count]
    systems = {"a": damaged(lines, 0.3, 1), "b": damaged(lines[:30], 0.6, 2) + ODD[1:] + ODD[:1]}
    found = evaluate(Translations.of(systems, *references), Settings(beta=beta, resamples=0))
    peers = {
        "bleu": BLEU(),
        "chrf": CHRF(beta=beta),
        "chrf++": CHRF(beta=beta, word_order=2),
        "ter": TER(),
    }
    for name, peer in peers.items():
        for result in found.results:
            expected = peer.corpus_score(systems[result.system], references)
            assert result.scores[name].value == pytest.approx(expected.score, abs=1e-9)
        assert found.signatures[name] == f"{expected.name}|{peer.get_signature()}"
    peers["bleu"] = BLEU(effective_order=True)
    for row, system, values in found.sentences():
        for name, peer in peers.items():
            expected = peer.sentence_score(systems[system][row], [each[row] for each in references])
            assert values[name] == pytest.approx(expected.score, abs=1e-9)


def test_compiled_ter_breaks_ties_and_gives_up_as_sacrebleu_does(monkeypatch):
    monkeypatch.setattr(sacre, "_FEW_CELLS", 0)
    chance = random.Random(0)
    sizes = [(chance.randrange(14), chance.randrange(14), 4) for _ in range(300)]
    sizes += [(40, 40, 2), (70, 60, 40), (2, 130, 5), (90, 3, 5), (20, 90, 30)]
    given, wanted = (
        [" ".join(str(chance.randrange(size[2])) for _ in range(size[side])) for size in sizes]
        for side in (0, 1)
    )
    found = evaluate(Translations.of({"a": given}, wanted), Settings(("ter",), resamples=0))
    expected = [TER().sentence_score(a, [b]).score for a, b in zip(given, wanted, strict=True)]
    assert [values["ter"] for _, _, values in found.sentences()] == pytest.approx(expected)


def test_nist_and_meteor_are_nltks(spanish):
    output, second = damaged(spanish, 0.4, 1), damaged(spanish, 0.2, 2)
    given, first, other = (
        [BLEU().tokenizer(line).split() for line in lines] for lines in (output, spanish, second)
    )
    [found] = scores({"a": output}, spanish)
    assert found["nist"] == pytest.approx(corpus_nist([[line] for line in first], given))

    stemmer = SimpleNamespace(stem=Stemmer.Stemmer("es").stemWord)
    no_synonyms = SimpleNamespace(synsets=lambda word: [])
    expected = [
        meteor_score(references, line, stemmer=stemmer, wordnet=no_synonyms)
        for line, *references in zip(given, first, other, strict=True)
    ]
    [found] = scores({"a": output}, spanish, second, language="es")
    assert found["meteor"] == pytest.approx(sum(expected) / len(expected))
    assert found["bleu+meteor-ter"] == pytest.approx(
        found["bleu"] / 100 + found["meteor"] - found["ter"] / 100
    )


def test_nist_takes_a_word_from_any_reference():
    # Each word is one of four, so two bits; the bigram is in neither reference.
    assert scores({"a": ["a d"]}, ["a b"], ["c d"])[0]["nist"] == 2


def test_meteor_matches_guarani_spellings():
    lines = {"a": ["mba’e iporâ"]}, ["Mba'e iporã"]
    assert scores(*lines)[0]["meteor"] == 0
    assert scores(*lines, language="grn_Latn")[0]["meteor"] == 1 - 0.5 / 2**3


def test_a_system_with_no_output_scores_nothing():
    [found] = scores({"a": ["", "", ""]}, REFERENCE)
    assert found == dict.fromkeys(found, 0) | {"ter": 100, "bleu+meteor-ter": -1}


def test_intervals_are_sacrebleus_and_tests_tell_only_unequal_systems_apart(spanish):
    systems = {"a": damaged(spanish, 0.2, 1), "worse": damaged(spanish, 0.5, 2)}
    systems["copy"] = systems["a"]
    first, worse, copy = evaluate(Translations.of(systems, spanish)).results
    low, high = first.scores["chrf"].interval
    expected = CHRF().corpus_score(systems["a"], [spanish], n_bootstrap=1000)
    assert (high - low) / 2 == pytest.approx(expected._ci, abs=1e-3)
    assert all(each.p < 0.01 for each in worse.differences.values())
    assert worse.differences["bleu"].interval[1] < 0 < worse.differences["ter"].interval[0]
    assert {each.p for each in copy.differences.values()} == {1}


def test_about_one_in_twenty_equal_systems_is_called_different(spanish):
    called = 0
    for seed in range(100):
        systems = {name: damaged(spanish, 0.3, 2 * seed + n) for n, name in enumerate("ab")}
        found = evaluate(Translations.of(systems, spanish), Settings(("bleu",), resamples=200))
        called += found.results[1].differences["bleu"].is_significant
    assert 1 <= called <= 11


def test_a_domain_scores_as_it_would_alone(ysyry, tmp_path):
    for folder, lines in (("ref", REFERENCE), ("one", OUTPUT), ("two", REFERENCE)):
        save(tmp_path / folder / "news.txt", lines[:2])
        save(tmp_path / folder / "talk.txt", lines[2:])
        save(tmp_path / "flat" / folder, lines)
    rows = ysyry.json("evaluate", "one", "two", "-r", "ref")
    assert [(row["domain"], row["system"], row["lines"]) for row in rows[::2]] == [
        ("news", "one", 2),
        ("talk", "one", 1),
        ("all", "one", 3),
    ]
    for row, part in zip(rows[::2], (slice(2), slice(2, 3), slice(3)), strict=True):
        [alone] = scores({"one": OUTPUT[part]}, REFERENCE[part])
        assert {name: row[name] for name in alone} == pytest.approx(alone, abs=1e-4)
    assert (rows[5]["bleu"], rows[5]["ter"], rows[5]["baseline"]) == (100, 0, "one")
    labels = save(tmp_path / "labels", ["news", "news", "talk"])
    assert (
        ysyry.json("evaluate", "flat/one", "flat/two", "-r", "flat/ref", "--domains", labels)
        == rows
    )

    (tmp_path / "two/talk.txt").unlink()
    assert "`talk`" in ysyry("evaluate", "one", "two", "-r", "ref", status=1).stderr


def test_the_table_names_meteors_stages(ysyry, pair):
    output = ysyry("evaluate", "-r", pair[1], "--beta", 3, stdin=pair[0].read_text()).stdout
    assert f"{CHRF(beta=3).corpus_score(OUTPUT, [REFERENCE]).score:.1f} ±" in output
    assert "chrF3++" in output
    assert "lang:es|stages:exact+stem" in output


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("\ufeffa\r\nb\r\nc", ["a", "b", "c"]),
        ("a\nb\nc\n\n \n", ["a", "b", "c"]),
        ("a\n\n\n", ["a", "", ""]),
        ("a\u2028a\nb\x85b\rb\nc\n", ["a\u2028a", "b\x85b\rb", "c"]),
    ],
)
def test_lines_as_people_save_them(pair, content, expected):
    write(pair[0], content)
    assert read_translations([pair[0]], [pair[1]]).systems == {"out.txt": expected}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\n", r"out.txt has 2 lines and .*ref.es has 3;"),
        ("a\nb\nc\nd", r"ref.es has 3 lines and .*out.txt has 4;"),
        ("", "out.txt has 0 lines"),
        ("a\nñ\nc\n".encode("cp1252"), "out.txt, line 2: not UTF-8"),
        (f"a\n{'b ' * 5001}\nc", "out.txt, line 2: 5,001 words"),
    ],
    ids=range(5),
)
def test_bad_files_are_refused(pair, content, message):
    write(pair[0], content)
    with pytest.raises(InputError, match=message):
        evaluate(read_translations([pair[0]], [pair[1]]))


def test_an_input_is_never_overwritten(ysyry, pair):
    ysyry("evaluate", pair[0], "-r", pair[1], "--report", "ref.es", status=1)
    assert read_lines(pair[1]) == REFERENCE


def test_cleaning_keeps_the_puso_and_drops_by_the_reference():
    lines = Translations.of({"a": ["", "b", "c"]}, ["¿Mba’e piko?", " ", "a b c d e"])
    cleaned = prepare(lines, Preparation(False, True, True, True, 4))
    assert cleaned == ([["¿ mba’e piko ?"]], {"a": [""]}, ["all"], [1])


def test_unseen_differences_are_named_and_can_be_removed(ysyry, tmp_path):
    lines = [line.replace("’", "'") for line in GUARANI]
    typed = [unicodedata.normalize("NFD", line).replace("'", "’\u200e") for line in lines]
    arguments = "evaluate", save(tmp_path / "a", typed), "-r", save(tmp_path / "b", lines)
    warnings = ysyry(*arguments).stderr
    assert "apostrophe ’" in warnings
    assert "separate marks" in warnings
    [row] = ysyry.json(*arguments, "--normalize")
    assert (row["chrf"], row["preprocessing"]) == (100, ["normalize"])


def test_users_text_stays_text(ysyry, pair, tmp_path):
    name, domain = "=<script>\x1b[2J", "<img src=x>"
    hostile = save(tmp_path / name, ["=1+1", 'a,"b"\u2028c', OUTPUT[2]])
    labels = save(tmp_path / "labels", [domain, domain, "@b"])
    files = "--domains", labels, "--report", "r.html", "--sentences", "s.csv"
    assert "\x1b" not in ysyry("evaluate", hostile, pair[0], "-r", pair[1], *files).stdout

    page = lxml.html.parse(tmp_path / "r.html")
    assert not page.xpath("//script | //img | //*[@src or @href]")
    assert domain in page.xpath("//bdi/text()")
    # Seven metrics and three domains with the total; two systems and one difference.
    assert len(page.xpath("//svg/rect")) == 7 * 3 * 3
    with Path(tmp_path / "s.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["hypothesis"] for row in rows[::2]] == [" =1+1", 'a,"b" c', OUTPUT[2]]
    assert [rows[4][key] for key in ("domain", "line", "system")] == [" @b", "3", " =<script> [2J"]
    expected = CHRF().sentence_score(OUTPUT[2], REFERENCE[2:]).score
    assert float(rows[4]["chrf"]) == pytest.approx(expected, abs=1e-4)


def test_a_short_run_loads_nothing_heavy(pair):
    command = [sys.executable, "-X", "importtime", "-m", "ysyry.app", "evaluate", pair[0]]
    imports = subprocess.run([*command, "-r", pair[1]], capture_output=True, text=True, check=True)
    assert "sacrebleu" in imports.stderr
    assert not [name for name in ("numba", "nltk", "gensim", "pyarrow") if name in imports.stderr]


def test_scores_by_length(ysyry):
    long = " ".join(f"palabra{number}" for number in range(30))
    reference = write(ysyry.folder / "wanted.es", f"{long}\nHola amigo\n{long} más\n")
    given = write(ysyry.folder / "given.txt", f"{long}\nChau\n{long} más\n")
    rows = ysyry.json("evaluate", given, "-r", reference, "--by-length", "--report", "page.html")
    assert [(row["domain"], row["lines"], row["chrf"] > 50) for row in rows] == [
        ("up to 5 words", 1, False),
        ("21-40 words", 2, True),
        ("all", 3, True),
    ]
    dots = lxml.html.parse(ysyry.folder / "page.html").xpath("//figure//circle")
    short, *longer = ([int(dot.get(axis)) for axis in ("cx", "cy")] for dot in dots)
    assert [(x > short[0], y) for x, y in longer] == [(True, 0), (True, 0)]
    assert short[1] > 200
