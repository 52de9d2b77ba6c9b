"""The statistical identifier: words, then passages, then a label. Also its file format."""

import hashlib
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Bytes, Floats, Ints
from ysyry.core.compiled import kernel
from ysyry.core.errors import InputError
from ysyry.core.lookup import Lookup
from ysyry.core.orthography import spelling_keys
from ysyry.core.tokens import WORD, Tokens
from ysyry.langid.evidence import FEATURES, Evidence, gather
from ysyry.langid.network import Network
from ysyry.langid.words import LANGUAGES, WordModel, prepare

LABELS = ("gn", "jopara", "other", "und")
GN, JOPARA, OTHER, UND = range(len(LABELS))
MODEL_FILE = "model.npz"
SHIPPED = Path(__file__).with_name("data")

_FORMAT = 1
# So one borrowed word makes a post Jopara, and not a whole article.
_PURE_SHARE = 0.95


class Verdicts(NamedTuple):
    """For each text. `labels` are positions in LABELS."""

    labels: Bytes
    scores: Floats
    shares: Floats


@dataclass(frozen=True)
class Model:
    words: WordModel
    network: Network
    # The least score that is labelled Guaraní.
    threshold: float
    version: str = "unsaved"

    def judge(self, tokens: Tokens) -> Verdicts:
        found = evidence(self.words, tokens)
        log_odds = self.network.log_odds(found.features)
        return Verdicts(*_decide(log_odds, *found[1:], self.threshold))

    def save(self, path: Path) -> None:
        arrays = {
            "format": _FORMAT,
            "grams": self.words.grams,
            "lexicon": self.words.lexicon.digests,
            "known": self.words.known,
            "scale": self.words.scale,
            "hidden": self.network.hidden,
            "output": self.network.output,
            "threshold": self.threshold,
        }
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)  # type: ignore[arg-type]


def evidence(model: WordModel, tokens: Tokens) -> Evidence:
    words = prepare(spelling_keys(tokens.forms))
    return gather(tokens, words, *model.logits(words, tokens.form_kinds != WORD))


def load_model(path: Path) -> Model:
    """`path` is a model file, or the folder that `ysyry train langid` wrote."""
    path = path / MODEL_FILE if path.is_dir() else path
    try:
        with np.load(path) as stored, path.open("rb") as file:
            if stored["format"] != _FORMAT:
                raise ValueError(
                    f"it has format {stored['format']}, and this release reads {_FORMAT}"
                )
            lexicon = Lookup.of_digests(stored["lexicon"])
            model = Model(
                WordModel(stored["grams"], lexicon, stored["known"], float(stored["scale"])),
                Network(stored["hidden"], stored["output"]),
                float(stored["threshold"]),
                hashlib.file_digest(file, "sha256").hexdigest()[:12],
            )
        _check_shapes(model)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a model from `ysyry train langid`: {error}") from error
    return model


@cache
def shipped_model() -> Model:
    return load_model(SHIPPED)


def _check_shapes(model: Model) -> None:
    """Compiled code checks no bounds."""
    words, network, rivals = model.words, model.network, len(LANGUAGES) - 1
    if (
        words.grams.shape[1:] != (rivals,)
        or (len(words.grams) - 1).bit_count() != 1
        or words.known.shape != (len(words.lexicon.digests), rivals)
        or network.hidden.shape != (FEATURES + 1, len(network.output) - 1)
    ):
        raise ValueError("its arrays do not fit together")


@kernel
def _decide(
    log_odds: Floats, owners: Ints, passages: Ints, guarani: Ints, other: Ints, threshold: float
) -> tuple[Bytes, Floats, Floats]:
    labels = np.full(len(passages), OTHER, np.uint8)
    scores, shares = np.zeros(len(passages), np.float32), np.zeros(len(passages), np.float32)
    for passage, text in enumerate(owners):
        # Each further passage is a further chance of a false alarm, so the odds are shared out.
        score = 1 / (1 + passages[text] * np.exp(-log_odds[passage]))
        scores[text] = max(scores[text], score)
    for text in range(len(passages)):
        shares[text] = guarani[text] / max(guarani[text] + other[text], 1)
        if passages[text] == 0:
            labels[text] = UND
        elif scores[text] >= threshold:
            labels[text] = GN if shares[text] > _PURE_SHARE else JOPARA
    return labels, scores, shares
