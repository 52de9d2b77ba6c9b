"""The translator, on a toy language pair whose right answers are known. The words are real, and the
grammar is not: Guaraní here is `noun adjective verb`, and Spanish `verb noun adjective`."""

import csv
import json
import random
import shutil
import signal
import subprocess
import sys
from itertools import product

import numpy as np
import pyarrow as pa
import pytest
import yaml
from click.testing import CliRunner

from tests.support import GUARANI, SPANISH, Ysyry, unavailable, wait_for, write
from ysyry.app.cli import cli
from ysyry.core.errors import InputError, YsyryError
from ysyry.training.inputs import Inputs
from ysyry.training.translator import folder
from ysyry.training.translator.consensus import most_typical
from ysyry.training.translator.material import Pair, gather
from ysyry.training.translator.recipe import Recipe
from ysyry.training.translator.subwords import END, Subwords
from ysyry.training.translator.translating import Translator
from ysyry.training.translator.typing_forms import as_source

NOUNS = "jagua:perro mbarakaja:gato kavaju:caballo guyra:pájaro pira:pez mitã:niño kure:cerdo"
NOUNS += " ovecha:carnero ka'i:mono tapiti:conejo"
ADJECTIVES = "hovy:azul pytã:rojo morotĩ:blanco hũ:negro guasu:grande michĩ:pequeño kyra:gordo"
VERBS = "okaru:come oke:duerme oñani:corre opopo:salta ou:viene osẽ:sale ho'a:cae oguata:camina"
WORDS = [[each.split(":") for each in kind.split()] for kind in (NOUNS, ADJECTIVES, VERBS)]
PAIRS = [Pair(f"{n[0]} {a[0]} {v[0]}", f"{v[1]} {n[1]} {a[1]}") for n, a, v in product(*WORDS)]
random.Random(0).shuffle(PAIRS)
UNSEEN, SEEN = PAIRS[:50], PAIRS[100:]
TINY = ["--width", 64, "--layers", 1, "--subwords", 500, "--threads", 1]
MARKED = "Ko’ág̃a ẽ ĩ ỹ"


def run(*arguments, stdin=None, status=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def share_right(model, into):
    sources = [pair.es if into == "gn" else pair.gn for pair in UNSEEN]
    found = Translator(model, threads=1).translate(sources, into)
    return np.mean([line == getattr(p, into) for line, p in zip(found, UNSEEN, strict=True)])


@pytest.fixture(autouse=True)
def own_signals():
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    ysyry = Ysyry(tmp_path_factory.mktemp("toy"))
    for code in ("gn", "es"):
        write(ysyry.folder / f"toy.{code}", lines(getattr(pair, code) for pair in SEEN))
    write(ysyry.folder / "alone.txt", lines(pair.gn for pair in PAIRS[50:100]))
    ysyry("ingest", "toy.gn", "toy.es", "alone.txt")
    ysyry("export", "snapshot")
    return ysyry.folder / "snapshot"


@pytest.fixture(scope="module")
def model(snapshot):
    path = snapshot.with_name("model")
    spanish = write(snapshot.with_name("alone.es.txt"), lines(pair.es for pair in PAIRS[50:100]))
    more = ["--back-translate", "--monolingual", "es", spanish]
    run("train", "translator", snapshot, "-o", path, "--epochs", 10, *TINY, *more)
    return path


def test_it_learns_to_translate_sentences_that_it_never_saw(model):
    assert share_right(model, "es") >= 0.9
    assert share_right(model, "gn") >= 0.9


def test_the_record_has_the_curve_the_best_point_and_what_was_read(model, snapshot):
    record = folder.read_record(model)
    assert record.best == max(record.curve, key=lambda point: point.merit)
    assert record.curve[0].merit < record.best.merit
    assert record.curve[-1].loss < record.curve[0].loss / 2
    assert min(record.back_translated["gn"], record.back_translated["es"]) > 20
    files = json.loads((snapshot / "manifest.json").read_text())["files"]
    name = "sentence_pairs/train.parquet"
    assert record.inputs[0]["sha256"][name] == files[name]["sha256"]
    rows = list(csv.DictReader((model / "curve.csv").read_text().splitlines()))
    assert [float(row["chrf_into_es"]) for row in rows] == [p.chrf["es"] for p in record.curve]
    assert (model / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_keeps_lines_and_finds_the_direction(model, ysyry):
    first, second = UNSEEN[:2]
    typed = f"\ufeff{first.gn}\r\n\r\n2024\r\n{second.gn.upper()}\r\n"
    result = ysyry("translate", "--model", model, stdin=typed)
    [calm] = Translator(model).translate([second.gn.capitalize()], "es")
    assert result.stdout == lines([first.es, "", "2024", calm.upper()])
    assert "into Spanish" in result.stderr
    spanish = lines([first.es, SPANISH, SPANISH])
    rows = run("translate", "-m", model, "--json", stdin=spanish).stdout.splitlines()
    assert json.loads(rows[0]) == {"text": first.es, "translation": first.gn}


def test_a_text_is_read_the_same_however_it_was_typed(model):
    typings = ["ka'i morotĩ osẽ", "ka’i morotî osê", "ka´i\u200e moroti\u0303  osë\u2028"]
    assert Translator(model).translate(typings, "es") == ["sale mono blanco"] * 3


def test_addresses_emoji_and_other_scripts_are_copied(model):
    text = "@ana_1 {} 👩\u200d🔧 https://example.org/oke 日本語"
    found = Translator(model).translate([text.format(UNSEEN[0].gn)], "es")
    assert found == [text.format(UNSEEN[0].es)]


def test_a_name_keeps_its_dieresis():
    assert as_source("Ko'ä karai Müller lingüista oî", "gn") == "Ko'ã karai Müller lingüista oĩ"


def test_of_several_samples_the_most_typical_is_taken(model):
    drawn = ["un gato duerme", "el perro come", "", "el perro come pan", "el perro corre"]
    assert most_typical(drawn).startswith("el perro come")
    text = lines(pair.gn for pair in UNSEEN[:5])
    result = run("translate", "-m", model, "--to", "es", "--samples", 16, stdin=text)
    assert result.stdout == lines(pair.es for pair in UNSEEN[:5])


def test_a_round_trip_is_scored(model):
    text = lines([UNSEEN[0].es, "", "=1+1 es mentira"])
    result = run("translate", "-m", model, "--to", "gn", "--round-trip", stdin=text)
    sound, _, foreign = (line.split("\t") for line in result.stdout.splitlines())
    assert sound == [UNSEEN[0].es, UNSEEN[0].gn, UNSEEN[0].es, "100.0"]
    assert foreign[0] == " =1+1 es mentira"
    assert float(foreign[3]) < 50


def test_a_line_far_longer_than_any_sentence_is_translated_in_parts(model):
    text = " ".join(pair.gn for pair in SEEN) + " " + "a" * 5000
    [line] = Translator(model).translate([text], "es", beam=1)
    assert len(line.split()) > 50


def test_translating_needs_no_pytorch(model):
    code = (
        "import sys; from ysyry.training.translator.translating import Translator;"
        f"Translator({str(model)!r}).translate(['jagua'], 'es');"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("text", [MARKED, "日本 😂 ½ </s> <2gn> <0x41>", "G̃uarã: 1.500,00 Gs."])
def test_the_tokenizer_loses_nothing(model, text):
    subwords = Subwords.load(model / folder.TOKENIZER)
    [ids] = subwords.encode([text])
    assert subwords.decode([ids]) == [text]
    assert subwords.id(END) not in ids


def test_a_stopped_or_killed_run_resumes_to_the_same_model(snapshot, daemon, tmp_path):
    command = ["train", "translator", snapshot, "--epochs", 4, "--to", "es", *TINY]
    run(*command, "-o", whole := tmp_path / "whole")
    running = daemon(*command, "-o", parts := tmp_path / "parts")
    wait_for((parts / folder.CHECKPOINT).exists, pause=0.01)
    running.process.send_signal(signal.SIGSTOP)
    with pytest.raises(InputError, match="another run"):
        run(*command, "-o", parts, "--resume")
    running.process.terminate()
    running.process.send_signal(signal.SIGCONT)
    assert running.process.wait(60) == 1
    assert "--resume goes on" in running.log()
    assert "leaked" not in running.log()
    write(parts / ".staged-checkpoint.pt", "what a kill leaves")
    with pytest.raises(InputError, match="go on with --resume"):
        run(*command, "-o", parts)
    with pytest.raises(InputError, match="began with seed 0"):
        run(*command, "-o", parts, "--resume", "--seed", 1)

    run("train", "translator", snapshot, "-o", parts, "--resume", "--threads", 1)

    assert (parts / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()
    with pytest.raises(InputError, match="only into Spanish"):
        Translator(parts).translate(["come"], "gn")


def test_a_worse_model_does_not_replace_the_best(model, snapshot, tmp_path):
    shutil.copytree(model, copy := tmp_path / "copy")
    before = folder.read_record(copy)
    assert before.best.merit == 100
    run("train", "translator", snapshot, "-o", copy, "--resume", "--epochs", 10.2, "--threads", 1)
    assert len(folder.read_record(copy).curve) > len(before.curve)
    assert (copy / "model.safetensors").read_bytes() == (model / "model.safetensors").read_bytes()


def test_on_changed_data_the_best_point_is_scored_again(model, snapshot, tmp_path):
    shutil.copytree(model, copy := tmp_path / "copy")
    record, best = folder.read_record(copy), folder.read_record(copy).best
    record.best.chrf = record.best.bleu = {"gn": 55.5, "es": 55.5}
    folder.write_record(record, copy)
    # Without the text to back-translate, the data is no longer that of the first start.
    run("train", "translator", snapshot, "-o", copy, "--resume", "--epochs", 10.1, "--threads", 1)
    assert folder.read_record(copy).best == best


def test_a_trained_model_is_a_start_for_fine_tuning(model, snapshot, tmp_path):
    run("train", "translator", snapshot, "-o", tmp_path, "--pretrained", model, "--epochs", 0.01)
    assert share_right(tmp_path, "es") >= 0.9


def test_a_spent_time_budget_still_leaves_a_model(snapshot, tmp_path):
    arguments = [snapshot.with_name("corpus"), "--query", "jagua", "--minutes", 0.0001, *TINY]
    result = run("train", "translator", *arguments, "-o", tmp_path, "--json")
    assert json.loads(result.stdout)["step"] == 1
    assert 20 <= folder.read_record(tmp_path).inputs[0]["pairs"] <= 56
    assert len(Translator(tmp_path).translate(["jagua"], "es")) == 1


def test_word_vectors_start_like_words_together(tmp_path):
    from ysyry.training.translator import networks

    axes = {word: kind for kind, words in enumerate(WORDS) for word, _ in words}
    rows = [f"{word} {' '.join(map(str, np.eye(3)[kind]))}" for word, kind in axes.items()]
    path = write(tmp_path / "words.vec", lines([f"{len(rows)} 3", *rows]))
    network = networks.starting(Recipe(vectors=(str(path),), width=64, layers=1), SEEN)
    weights = network.model.get_input_embeddings().weight.detach().numpy()
    dog, cat, eats = (weights[i] for [i] in network.subwords.encode(["jagua", "kure", "okaru"]))
    assert dog @ cat > 20 > dog @ eats


def test_a_model_shaped_like_nllb_is_fine_tuned_by_path(snapshot, tmp_path):
    import transformers

    letters = sorted({c for pair in PAIRS for c in "".join(pair) if c.isascii()} - {" "})
    words = sorted({word for pair in PAIRS for word in " ".join(pair).split() if word.isascii()})
    merges = sorted({("▁" + w[:n], w[n]) for w in words for n in range(len(w))}, key=str)
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *letters, *map("".join, merges)]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = transformers.NllbTokenizer(vocabulary, merges)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 128, "layerdrop": 0.0}
    both = {f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()}
    config = transformers.M2M100Config(
        vocab_size=len(tokenizer),
        init_std=0.12,
        d_model=64,
        dropout=0.0,
        attention_dropout=0.0,
        **both,
    )
    transformers.set_seed(0)
    transformers.M2M100ForConditionalGeneration(config).save_pretrained(start := tmp_path / "start")
    tokenizer.save_pretrained(start)

    options = ["--pretrained", start, "--learning-rate", 0.005, "--epochs", 12, "--threads", 1]
    run("train", "translator", snapshot, "-o", tuned := tmp_path / "tuned", *options)

    assert min(share_right(tuned, "es"), share_right(tuned, "gn")) >= 0.8
    subwords = Subwords.load(tuned / folder.TOKENIZER)
    assert subwords.target_start("gn") == [tokenizer.convert_tokens_to_ids("grn_Latn")]
    assert subwords.source_start("gn") == [tokenizer.convert_tokens_to_ids("spa_Latn")]
    assert subwords.decode(subwords.encode([MARKED.lower()])) == [MARKED.lower()]


def test_t5_is_fine_tuned_by_name_and_gains_the_letters_it_lacks(snapshot, ysyry):
    from huggingface_hub import try_to_load_from_cache

    if not try_to_load_from_cache(name := "google-t5/t5-small", "model.safetensors"):
        unavailable(f"{name} has not been downloaded; .ci/run shows how")
    options = ["--pretrained", name, "--minutes", 0.0001, "--threads", 1]
    ysyry("train", "translator", snapshot, *options, HF_HUB_OFFLINE="1")
    subwords = Subwords.load(ysyry.folder / "translator" / folder.TOKENIZER)
    assert subwords.decode(subwords.encode([MARKED])) == [MARKED]
    # One step has not undone what it knew.
    english = "translate English to German: The house is small"
    assert "Haus" in Translator(ysyry.folder / "translator").translate([english], "es")[0]
    shutil.rmtree(ysyry.folder / "translator")


def inputs(pairs):
    table = pa.table({"guarani": [p[0] for p in pairs], "spanish": [p[1] for p in pairs]})
    return Inputs(table.slice(0, 0), table, {"snapshot": "toy", "sha256": {}})


def test_dev_sentences_and_unsound_pairs_are_not_learned():
    dev = Pair(GUARANI[0], "Cómo estás amigo, te extraño mucho")
    spanish = "La ministra Gloria Benítez inauguró 12 escuelas en Caaguazú."
    guarani = "Ministra Gloria Benítez oinaugura 12 mbo'ehao Caaguazú-pe."
    unsound = [
        ("MBA’EICHAPA reime che iru rohechagau heta!", "Hola, amigo mío, cuánto te extraño"),
        ("heẽ", SPANISH),
        (guarani, f"{spanish} {SPANISH}."),
    ]
    alone = {"gn": [GUARANI[0], GUARANI[1], SEEN[0].gn]}
    material = gather(inputs(SEEN[:30] + unsound), inputs([dev]), alone, uses_all=False)
    assert material.train == [*SEEN[:30], (guarani, spanish)]
    assert material.record["left_out"] == {"in_dev": 1, "unequal_lengths": 1}
    assert material.alone == {"gn": [GUARANI[1]]}


def test_without_a_validation_split_dev_is_drawn_from_the_training_pairs():
    material = gather(inputs(SEEN[:100]), inputs([]), {}, uses_all=False)
    assert sorted(material.train + material.dev) == sorted(SEEN[:100])
    assert len(material.dev) == 10
    with pytest.raises(InputError, match="has 3 usable sentence pairs"):
        gather(inputs(SEEN[:3]), inputs([]), {}, uses_all=False)


def test_mistakes_are_named(snapshot, model, tmp_path):
    train = ["train", "translator", snapshot, "-o", tmp_path / "new"]
    assert "multiple of 64" in run(*train, "--width", 100, status=2).output
    assert "both directions" in run(*train, "--to", "es", "--back-translate", status=2).output
    assert "from scratch" in run(*train, "--pretrained", model, "--layers", 2, status=2).output
    latin = write(tmp_path / "latin.txt", "jagua\nmitã".encode("cp1252"))
    for arguments, message in (
        ([*train, "--resume"], "no checkpoint.pt"),
        ([*train, "--pretrained", snapshot], "cannot be loaded"),
        ([*train[:3], "-o", snapshot], "already holds something"),
        (["train", "translator", "-o", tmp_path / "new"], "name one source"),
        (["translate", latin, "-m", snapshot], "not a translator"),
        (["translate", latin, "-m", model], "line 2: not UTF-8"),
    ):
        with pytest.raises(InputError, match=message):
            run(*arguments)


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    for command, extra in (("translate", "translate"), ("train translator x", "train-translator")):
        with pytest.raises(YsyryError, match=rf'pip install -e "\.\[{extra}\]"'):
            run(*command.split())


def test_a_snapshot_has_eole_configs_for_its_aligned_files(snapshot):
    for source, target in (("gn", "es"), ("es", "gn")):
        data = yaml.safe_load((snapshot / f"eole.{source}-{target}.yaml").read_text())["data"]
        for split in (data["corpus"], data["valid"]):
            sides = (
                (snapshot / split[k]).read_text().splitlines() for k in ("path_src", "path_tgt")
            )
            pairs = {Pair(**{source: a, target: b}) for a, b in zip(*sides, strict=True)}
            assert set() < pairs < set(SEEN)
