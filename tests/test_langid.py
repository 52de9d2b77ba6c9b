import gc
import gzip
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import fasttext
import numpy as np
import pyarrow as pa
import pytest

from tests.support import GUARANI, SPANISH, write
from ysyry.core.errors import InputError
from ysyry.core.tokens import split
from ysyry.langid import identify, load_model, paragraphs, tag, tag_texts, tagger
from ysyry.langid.model_file import MODEL_FILE, SHIPPED


def labels(texts):
    return identify(texts)["label"].to_pylist()


def guarani_rate(texts):
    return np.isin(labels(texts), ["gn", "jopara"]).mean()


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("Mba'éichapa reime\nche irũ", "mba'éichapa reime che irũ"),
        ("Aguyje\x96 ndéve\x03", "aguyje ndéve"),
        ("KO'ÁG̃A JAHA ÑANE RÓGAPE", "ko'ág̃a jaha ñane rógape"),
        ("Iporâ\u200eitereiiii ko mba´e", "iporãiterei ko mba'e"),
        (unicodedata.normalize("NFD", "Ñande róga iporã"), "ñande róga iporã"),
    ],
)
def test_typing_does_not_change_the_label(typed, clean):
    assert labels([typed, clean]) == ["gn", "gn"]


@pytest.mark.parametrize(
    "text",
    ["jajaja 😂", "He he he", "¿Y vos?", "Não vou trabalhar", "hahajahaha", "مرحبا بكم", SPANISH],
)
def test_other_languages_and_laughter(text):
    assert labels([text]) == ["other"]


@pytest.mark.parametrize(
    "text", ["https://a.example/mba'e", "@che_irũ", "#Mba'e 12", "😂", " ", "", None]
)
def test_nothing_to_judge(text):
    assert identify([text]).to_pylist() == [{"label": "und", "score": 0, "guarani_share": 0}]


@pytest.mark.parametrize("text", ["Llueve mante", "Qué pio te pasa"])
def test_one_borrowed_word_is_jopara(text):
    assert labels([text]) == ["jopara"]


def test_inputs_of_every_kind_agree():
    texts = [*GUARANI, SPANISH]
    expected = identify(texts)
    assert expected.column_names == ["label", "score", "guarani_share"]
    for same in (
        pa.array(texts),
        pa.chunked_array([texts[:2], texts[2:]]),
        pa.array(texts).dictionary_encode(),
        tuple(texts),
    ):
        assert identify(same) == expected
    assert identify([]).num_rows == 0
    with pytest.raises(TypeError, match="list"):
        identify(SPANISH)


def test_a_score_does_not_depend_on_the_batch_or_the_thread(data):
    texts = (data / "guarani/josa.txt").read_text("utf-8").splitlines()[:300]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: identify([text]), texts))
    assert pa.concat_tables(alone) == identify(texts)


def test_long_texts():
    assert labels([f"{SPANISH}. " * 20_000, f"{GUARANI[1]}. " * 20_000, "a" * 10**6]) == [
        "other",
        "gn",
        "other",
    ]


def test_text_that_training_never_reads(data):
    assert guarani_rate((data / "parallel/flores.dev.gn").read_text("utf-8").splitlines()) >= 0.998
    assert guarani_rate((data / "parallel/flores.dev.es").read_text("utf-8").splitlines()) == 0
    with gzip.open(data / "parallel/bible.es.gz", "rt", encoding="utf-8") as verses:
        assert guarani_rate(list(verses)) < 0.001


def test_the_shipped_model_is_small():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) <= 10_000_000


@pytest.mark.parametrize(
    "content", [b"", b"not a model", (SHIPPED / MODEL_FILE).read_bytes()[:5000]], ids=len
)
def test_a_bad_model_file_is_explained(tmp_path, content):
    with pytest.raises(InputError, match="not a model"):
        load_model(write(tmp_path / "model.npz", content))


def test_guarani_names_do_not_make_spanish_jopara():
    sentence = "El ministro visitó Itaipú, pasó por Ñemby y terminó su gira en Ka'akupe."
    assert labels([sentence, f"{SPANISH}. {sentence} " * 30]) == ["other", "other"]


def test_the_share_tells_guarani_from_jopara():
    result = identify(
        [GUARANI[1], f"{GUARANI[1]} después del partido", f"{SPANISH} ndaikuaái"]
    ).to_pydict()
    assert result["label"] == ["gn", "jopara", "jopara"]
    assert result["guarani_share"] == pytest.approx([1, 6 / 9, 1 / 12])


def test_a_page_gives_its_guarani_paragraph():
    page = "\r\n".join([SPANISH] * 200 + ["", f"  {GUARANI[3]}"] + [SPANISH] * 200)
    assert labels([page]) == ["jopara"]
    assert paragraphs(page) == [GUARANI[3]]
    assert paragraphs(SPANISH) == paragraphs("") == []


def test_tagging():
    sentence = "Ministro Luis Benítez oñeinterveni ko'ẽrõ porque no hay tiempo ."
    assert tag(sentence.split())[1:] == ["ne", "ne", "mix", "gn", "es", "es", "es", "es", "other"]
    assert tag([]) == []
    assert len(tag(["", " ", "\u200e", "a" * 10_000, "dos palabras", "😂", None])) == 7


def test_tokens_are_placed_in_characters_and_the_collector_is_left_running():
    tagged = tag_texts(["\u200e😂\xa0ẽ ẽ", None, " che"])
    assert [token[:3] for token in next(tagged)] == [("😂", 1, 2), ("ẽ", 3, 4), ("ẽ", 5, 6)]
    assert gc.isenabled()
    assert list(tagged) == [[], [("che", 1, 4, "gn")]]


def test_tags_do_not_depend_on_batches_or_chunks(data, monkeypatch):
    texts = (data / "guarani/josa.txt").read_text("utf-8").splitlines()[:200]
    alone = [next(tag_texts([text])) for text in texts]
    monkeypatch.setattr(tagger, "_CHUNK_TOKENS", 7)
    assert list(tag_texts(texts)) == alone
    for text, tokens in zip(texts, alone, strict=True):
        assert [text[token.start : token.end] for token in tokens] == [t.text for t in split(text)]
        assert tag([token.token for token in tokens]) == [token.tag for token in tokens]


def fasttext_identifier(folder, guarani_label):
    lines = [f"__label__{guarani_label} {text}\n" for text in GUARANI] + [
        f"__label__spa_Latn {SPANISH}\n"
    ] * 4
    examples = write(folder / "lines.txt", "".join(lines * 50))
    classifier = fasttext.train_supervised(str(examples), thread=1, lr=1, dim=8, verbose=0)
    classifier.save_model(str(folder / "other.bin"))
    return classifier, folder / "other.bin"


@pytest.mark.parametrize("label", ["gn", "gug_Latn", "grn_Latn"])
def test_any_fasttext_identifier(tmp_path, label):
    classifier, path = fasttext_identifier(tmp_path, label)
    result = identify([GUARANI[0].replace(" ", "\n", 1), SPANISH, "😂"], load_model(path))
    assert result["label"].to_pylist() == ["gn", "other", "und"]
    assert result["score"][0].as_py() == pytest.approx(
        classifier.predict([GUARANI[0]])[1][0][0], abs=1e-4
    )
    assert identify([], load_model(path)).num_rows == 0


def test_a_fasttext_identifier_on_the_command_line(ysyry, tmp_path):
    _, path = fasttext_identifier(tmp_path, "gn")
    [row] = ysyry.json("identify", "--model", path, "--tokens", stdin=GUARANI[1])
    assert (row["label"], row["tokens"][0]["tag"]) == ("gn", "gn")
    fasttext_identifier(tmp_path, "que")
    assert "no label for Guaraní" in ysyry("identify", "--model", path, status=1).stderr
