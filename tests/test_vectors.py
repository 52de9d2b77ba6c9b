"""Word vectors, on a small model-written corpus whose right answers are known."""

import hashlib
import json
import random
import subprocess
import sys
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

from benchmarks import vectors_proxies
from tests.support import ingest, numbered_posts, write
from ysyry.app.cli import cli
from ysyry.core.errors import InputError, YsyryError
from ysyry.storage.corpus import Corpus
from ysyry.storage.snapshots import export
from ysyry.training.inputs import read_snapshot
from ysyry.training.vectors import files, plot
from ysyry.training.vectors.learning import learn
from ysyry.training.vectors.probes import Analogies, Similarities, read_probes
from ysyry.training.vectors.recipes import RECIPES, THESIS_GRID, Recipe, grid
from ysyry.training.vectors.sentences import SPANISH_MARK, Sentences, gather
from ysyry.training.vectors.space import Space

TOPICS = {
    "animal": "jagua mbarakaja kavaju guyra pira mbói",
    "colour": "hovy pytã morotĩ hũ sa'yju pytãngy",
    "food": "avati mandi'o kumanda kamby so'o mbujape",
}
SPANISH = {"animal": "perro gato ave", "colour": "azul rojo negro", "food": "maíz leche pan"}
# Seen only in a dictionary, so only their translations can place them.
ENTRIES = [("aguara", "perro"), ("karãu", "ave"), ("chipa", "pan"), ("tovyũ", "azul")]
SMALL = ["--size", "16", "--epochs", "5", "--threads", "1"]
QUICK = Recipe(size=16, sample=0, epochs=5)


def run(*arguments, status=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def json_lines(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("snapshot"), random.Random(0)

    def sentence(words):
        return " ".join(chance.choices(words.split(), k=8))

    documents = [(sentence(words), None, "wikipedia") for words in list(TOPICS.values()) * 200]
    documents += [(f"jagua tweet{name}", name, "x") for name in ("A", "B", "C", None)]
    pairs = [(sentence(TOPICS[name]), sentence(SPANISH[name])) for name in list(TOPICS) * 100]
    tables = {
        "documents": (["text", "category", "source"], documents, ("jagua unseen", "A", "file")),
        "sentence_pairs": (["guarani", "spanish"], pairs + ENTRIES * 5, ("unpaired", "suelto")),
    }
    for kind, (names, rows, held_out) in tables.items():
        (folder / kind).mkdir()
        for split, chosen in (("train", rows), ("validation", [held_out]), ("test", [held_out])):
            table = pa.table(list(map(list, zip(*chosen, strict=True))), names)
            pq.write_table(table, folder / kind / f"{split}.parquet")
    write(folder / "manifest.json", '{"format_version": 1, "corpus_version": 7}')
    return folder


@pytest.fixture(scope="module")
def material(snapshot):
    inputs = read_snapshot(snapshot)
    return gather(inputs, np.zeros(len(inputs.documents), bool), True, True)


@pytest.fixture(scope="module")
def space(material):
    return learn(material, QUICK).space


def nearest(space, word, count):
    [row] = space.find([word])
    return {other for other, _ in space.nearest(space.vectors[row], count, [row])}


@pytest.mark.parametrize("algorithm", ["cbow", "skipgram", "fasttext"])
def test_each_algorithm_learns_the_topics(material, algorithm):
    space = learn(material, QUICK._replace(algorithm=algorithm, refine=False)).space
    assert nearest(space, "kamby", 4) <= {*TOPICS["food"].split(), "chipa"}
    assert not {"leche", f"{SPANISH_MARK}leche"} & set(space.words)


def test_a_dictionary_places_words_that_no_text_has(space):
    assert nearest(space, "aguara", 3) <= {*TOPICS["animal"].split(), "karãu"}
    assert nearest(space, "chipa", 3) <= set(TOPICS["food"].split())


def test_a_seed_repeats_on_one_thread(material, space):
    assert np.array_equal(learn(material, QUICK).space.vectors, space.vectors)
    assert not np.array_equal(learn(material, QUICK, seed=1).space.vectors, space.vectors)


def test_spellings_become_one_word_unless_the_thesis_tokenizes():
    texts = ["Mba’e MBA´E iporâ, ipora\u0303 @user http://a.com", None, f"hag̃ua haĝua {'a' * 99}"]
    ours = Sentences.of(texts, True)
    assert ours.words == ["mba'e", "iporã", "hag̃ua"]
    assert (ours.ids.tolist(), ours.offsets.tolist()) == ([0, 0, 1, 1, 2, 2], [0, 4, 4, 6])
    assert Sentences.of(["Mba’e iporâ, iporã"], False).words == ["mba'e", "iporâ", ",", "iporã"]


def test_a_translation_is_woven_into_its_sentence(material):
    assert f"aguara {SPANISH_MARK}perro\n" in material.lines(0)
    line = next(line for line in material.lines(0) if len(line.split()) == 16)
    assert [word.startswith(SPANISH_MARK) for word in line.split()] == [False, True] * 8


def test_training_writes_standard_formats_and_what_it_read(snapshot, tmp_path):
    run("train", "vectors", snapshot, "-o", tmp_path, "--algorithm", "fasttext", *SMALL)
    assert load_facebook_vectors(str(tmp_path / "fasttext.bin"))["jaguakuéra"].any()
    assert "jagua" in files.load(tmp_path / "fasttext.bin").words

    run("train", "vectors", snapshot, "-o", tmp_path, *SMALL)
    assert {file.name for file in tmp_path.iterdir()} == {
        "training.json",
        "vectors.bin",
        "vectors.vec",
    }
    binary = KeyedVectors.load_word2vec_format(str(tmp_path / "vectors.bin"), binary=True)
    text = KeyedVectors.load_word2vec_format(str(tmp_path / "vectors.vec"))
    assert text.index_to_key == binary.index_to_key
    assert np.allclose(text.vectors, binary.vectors, atol=1e-5)
    assert "sa'yju" in text
    assert "unseen" not in text
    read = json.loads((tmp_path / "training.json").read_text())["read"]
    assert read["manifest"]["corpus_version"] == 7
    assert read["sha256"] == {
        name: hashlib.sha256((snapshot / name).read_bytes()).hexdigest()
        for name in ("documents/train.parquet", "sentence_pairs/train.parquet")
    }
    run("train", "vectors", snapshot, "-o", tmp_path, "--all-splits", *SMALL)
    assert {"unseen", "unpaired"} <= set(files.load(tmp_path).words)


def test_a_grid_takes_tweets_by_category_and_prints_the_table(snapshot, tmp_path):
    tests = write(tmp_path / "MC30.csv", "word1,word2,score\nhovy,hũ,4\nhovy,pira,1\nso'o,hũ,0\n")
    choices = [word for name in ("none", "ab", "all") for word in ("--tweets", name)]
    arguments = "train", "vectors", snapshot, "-o", tmp_path, "--tests", tests, "--seeds", 2
    rows = run(*arguments, *choices, *SMALL).stdout.splitlines()[:6]
    assert rows[0].split() == ["model", "size", "window", "tweets", "words", "MC-30", "covered"]
    means = [float(row.split()[5]) for row in rows[3:]]
    assert means == sorted(means, reverse=True)
    assert [float(row.split()[1]) for row in rows[1:3]] == [means[0], means[-1]]
    assert all("±" in row and row.endswith("3/3") for row in rows[3:])
    for name, expected in (("none", []), ("AB", ["a", "b"]), ("all", ["a", "b", "c", "none"])):
        [folder] = tmp_path.glob(f"cbow-16-*-{name}")
        assert sorted(w[5:] for w in files.load(folder).words if "tweet" in w) == expected
    assert len(grid(RECIPES["thesis"], THESIS_GRID)) == 24
    with pytest.raises(InputError, match="there are 'wikipedia', 'x'"):
        run(*arguments, "--tweets", "A", "--tweet-source", "twiter")


def test_an_exported_snapshot_is_read_and_can_be_rewritten(tmp_path):
    ingest(tmp_path / "corpus", numbered_posts(40), tmp_path)
    manifest = export(Corpus(tmp_path / "corpus"), tmp_path / "snapshot")
    inputs = read_snapshot(tmp_path / "snapshot").rewritten(pc.ascii_upper, "upper")
    assert len(inputs.documents) == manifest["documents"]["train"]
    assert not pc.any(pc.match_substring_regex(inputs.documents["text"], "[a-z]")).as_py()
    assert inputs.record["rewritten_by"] == ["upper"]
    for recipe in RECIPES:
        arguments = "train", "vectors", tmp_path / "snapshot", "-o", tmp_path / recipe, *SMALL
        assert "count as tweets" in run(*arguments, "--recipe", recipe, "--tweets", "ABC").stderr

    with pytest.raises(InputError, match="too little text"):
        run(*arguments, "--min-count", 1000)
    with pytest.raises(InputError, match="ysyry export"):
        read_snapshot(tmp_path / "corpus")
    write(tmp_path / "snapshot/documents/train.parquet", "half")
    with pytest.raises(InputError, match=r"train\.parquet cannot be read"):
        read_snapshot(tmp_path / "snapshot")


def test_scores_are_gensims():
    chance = np.random.default_rng(0)
    words = [f"w{number}" for number in range(20)]
    space, peer = Space(words, chance.normal(size=(20, 5)).astype("f")), KeyedVectors(5)
    peer.add_vectors(words, space.vectors)
    questions = [chance.choice(words, 4, replace=False).tolist() for _ in range(99)]
    score = Analogies([*questions, ["w1", "w2", "w3", "unknown"]]).score(space)
    assert (score.covered, score.total) == (99, 100)
    for top in (1, 5):
        hits = sum(d in dict(peer.most_similar([b, c], [a], top)) for a, b, c, d in questions)
        assert score.values[f"top{top}"] == hits > 0

    pairs = [question[:2] for question in questions[:9]]
    opposite = [-peer.similarity(*pair) for pair in pairs]
    score = Similarities([*pairs, ["w1", ""]], [*opposite, 0]).score(space)
    assert score == ({"spearman": pytest.approx(-1)}, 9, 10)
    alike = Space(words, np.ones((20, 5), "f"))
    assert Analogies(questions).score(alike).values["top5"] == 0
    assert Similarities(pairs, opposite).score(alike).values["spearman"] is None


def test_the_thesiss_tests_are_read_whole_and_the_proxies_share_no_word(data):
    family, capitals, similar = (probes := read_probes([data / "thesis"])).values()
    assert list(probes) == ["family", "capitals", "MC-30"]
    assert (len(family.questions), len(capitals.questions), len(similar.pairs)) == (42, 506, 30)
    tested = {
        word for item in family.questions + capitals.questions + similar.pairs for word in item
    }
    items = [*chain(*vectors_proxies.ANALOGIES.values()), *vectors_proxies.SIMILARITY]
    assert not tested & {word for item in items for word in item}
    assert len(plot.read_categories(data / "thesis/etcheverry_et_al_2016_words_gn.csv")) == 59


def test_test_files_as_people_save_them(tmp_path):
    path = write(
        tmp_path / "a.csv", "\ufeffTítulo\r\nScore;GN.1;GN.2\r\n\r\n3,5; y ;ysyry\r\n;;\r\n"
    )
    assert read_probes([path]) == {"a": ([["y", "ysyry"]], [3.5])}
    for name, content, message in [
        ("b.csv", "word1,word2,score\na,b,1\na,b,alto\n", "line 3: the score 'alto'"),
        ("c.csv", "a,b,1\n", "no header"),
        ("d.txt", ": family\na b c d\na b c\n", "line 3: expected four words"),
    ]:
        with pytest.raises(InputError, match=message):
            read_probes([write(tmp_path / name, content)])


def test_neighbours_and_tests_take_any_spelling(space, tmp_path):
    files.write_text(space, model := tmp_path / "model.vec")
    rows = json_lines("vectors", "neighbours", model, "SA’YJU", "mbarakajakuéra", "--limit", 1)
    assert rows[0]["neighbour"] in {*TOPICS["colour"].split(), "tovyũ"} - {"sa'yju"}
    assert rows[1]["neighbour"] == "mbarakaja"
    assert "zzzz has no vector" in run("vectors", "neighbours", model, "zzzz", "", status=1).stderr
    tests = write(tmp_path / "t.txt", "Pytâ hovy so’o kamby\nhovy hũ pira unknown\n")
    [row] = json_lines("vectors", "test", model, tests)
    assert (row["test"], row["covered"], row["total"]) == ("t", 1, 2)
    write(model, model.read_bytes()[:300])
    with pytest.raises(InputError, match=r"model\.vec is not whole"):
        files.load(model)


def test_the_plot_groups_categories_and_gives_each_a_letter(space, tmp_path):
    words = [(word, f"c${name}^$") for name, text in TOPICS.items() for word in text.split()]
    figure, missing = plot.draw(space, [*words, ("unknown", "other")])
    assert missing == ["unknown"]
    [axes] = figure.axes
    groups = np.array([dots.get_offsets() for dots in axes.collections[::2]])
    distances = np.linalg.norm(groups[:, :, None] - groups.mean(axis=1), axis=-1)
    assert distances.argmin(axis=2).tolist() == [[0] * 6, [1] * 6, [2] * 6]
    assert len({marks.get_paths()[0].vertices.tobytes() for marks in axes.collections[1::2]}) == 3

    files.write_binary(space, model := tmp_path / "model.bin")
    listed = write(tmp_path / "w.csv", "\n".join(map(",".join, [("word", "category"), *words])))
    assert "18 of 18" in run("vectors", "plot", model, listed, "-o", tmp_path / "p.png").stdout
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_extra_gives_its_install_command(snapshot, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    for command in (["train", "vectors", snapshot], ["vectors", "neighbours", snapshot, "y"]):
        with pytest.raises(YsyryError, match=r'pip install -e "\.\[vectors\]"'):
            run(*command)


def test_the_daemons_do_not_import_the_extra():
    code = (
        "import sys, ysyry.app.cli, ysyry.stream_processors.worker, ysyry.storage.indexer;"
        "print({'gensim', 'matplotlib', 'torch', 'ctranslate2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
