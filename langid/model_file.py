"""Saves and loads models. A model is one NumPy archive, which holds arrays and no code."""

import hashlib
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ysyry.core.errors import InputError
from ysyry.core.lookup import Lookup
from ysyry.langid.capitals import Capitals
from ysyry.langid.evidence import FEATURES
from ysyry.langid.model import Identifier, Model
from ysyry.langid.network import Network
from ysyry.langid.tagger import STATES, Tagger
from ysyry.langid.words import LANGUAGES, WordModel

MODEL_FILE = "model.npz"
SHIPPED = Path(__file__).with_name("data")

_FORMAT = 1
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def save_model(model: Model, path: Path) -> None:
    arrays: dict[str, Any] = {
        "format": _FORMAT,
        "grams": model.words.grams,
        "lexicon": model.words.lexicon.digests,
        "known": model.words.known,
        "scale": model.words.scale,
        "capital_words": model.capitals.words.digests,
        "capital_tenths": model.capitals.tenths,
        "hidden": model.network.hidden,
        "output": model.network.output,
        "threshold": model.threshold,
    }
    if tagger := model.tagger:
        arrays |= {
            "features": tagger.features.digests,
            "weights": tagger.weights,
            "transitions": tagger.transitions,
        }
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load_model(path: Path | str) -> Identifier:
    """A model from `ysyry train langid`, or its folder, or any fastText identifier with Guaraní."""
    path = Path(path)
    path = path / MODEL_FILE if path.is_dir() else path
    try:
        with path.open("rb") as file:
            is_fasttext = file.read(4) == _FASTTEXT_MAGIC
        if is_fasttext:
            from ysyry.langid.fasttext_model import FastTextModel

            return FastTextModel(path, shipped_model(), _version(path))
        return _load_ours(path)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is not a model from fastText or `ysyry train langid`: {error}"
        ) from error


@cache
def shipped_model() -> Model:
    return _load_ours(SHIPPED / MODEL_FILE)


def _version(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def _load_ours(path: Path) -> Model:
    with path.open("rb") as file:
        if not zipfile.is_zipfile(file):
            raise ValueError("it is another kind of file, or cut short")
        file.seek(0)
        stored = dict(np.load(file))
    if stored["format"] != _FORMAT:
        raise ValueError(f"it has format {stored['format']}, and this release reads {_FORMAT}")
    _check_shapes(stored)
    tagger = None
    if "features" in stored:
        tagger = Tagger(
            Lookup.of_digests(stored["features"]), stored["weights"], stored["transitions"]
        )
    return Model(
        WordModel(
            stored["grams"],
            Lookup.of_digests(stored["lexicon"]),
            stored["known"],
            float(stored["scale"]),
        ),
        Capitals(Lookup.of_digests(stored["capital_words"]), stored["capital_tenths"]),
        Network(stored["hidden"], stored["output"]),
        float(stored["threshold"]),
        tagger,
        _version(path),
    )


def _check_shapes(stored: Mapping[str, Any]) -> None:
    """Compiled code checks no bounds."""
    rivals, states = len(LANGUAGES) - 1, len(STATES)
    expected = {
        "grams": ((1 << (len(stored["grams"]) - 1).bit_length() - 1) + 1, rivals),
        "known": (len(stored["lexicon"]), rivals),
        "capital_tenths": (len(stored["capital_words"]),),
        "hidden": (FEATURES + 1, len(stored["output"]) - 1),
    }
    if "features" in stored:
        expected |= {"weights": (len(stored["features"]), states), "transitions": (states, states)}
    if any(stored[name].shape != shape for name, shape in expected.items()):
        raise ValueError("its arrays do not fit together")
