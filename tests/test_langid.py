import gzip
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

from tests.support import GUARANI, SPANISH, write
from ysyry.core.errors import InputError
from ysyry.langid import identify, load_model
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
