"""Any fastText language identifier, such as GlotLID or lid.176, in place of ours."""

from pathlib import Path

import fasttext
import numpy as np
import pyarrow.compute as pc

from ysyry.core.arrays import Bytes
from ysyry.core.compiled import Strings
from ysyry.core.tokens import Tokens
from ysyry.langid.model import OTHER, UND, Model, Verdicts, guarani_labels

# ISO 639-1, the macrolanguage, and Paraguayan Guaraní; a script may follow, as in `gug_Latn`.
_GUARANI_CODES = ("gn", "grn", "gug")
_THRESHOLD = 0.5
_LEAST_SCORE = 0.001


class FastTextModel:
    """Its score decides what is Guaraní. `ours` still measures shares and tags tokens."""

    def __init__(self, path: Path, ours: Model, version: str) -> None:
        self.version = version
        self._ours = ours
        self._classifier = fasttext.load_model(str(path))
        self._labels = {
            label
            for label in self._classifier.get_labels()
            if label.removeprefix("__label__").partition("_")[0] in _GUARANI_CODES
        }
        if not self._labels:
            raise ValueError(f"it has no label for Guaraní ({', '.join(_GUARANI_CODES)})")

    def judge(self, texts: Strings, tokens: Tokens) -> Verdicts:
        ours = self._ours.judge(texts, tokens)
        # fastText ends a text at its first line break.
        lines = pc.replace_substring(texts.to_arrow(), "\n", " ").to_pylist()
        predictions = self._classifier.predict(lines, k=-1, threshold=_LEAST_SCORE)
        scores = np.array(
            [
                sum(score for label, score in zip(*row, strict=True) if label in self._labels)
                for row in zip(*predictions, strict=True)
            ],
            np.float32,
        ).clip(max=1)
        labels = np.where(scores >= _THRESHOLD, guarani_labels(ours.shares), OTHER).astype(np.uint8)
        is_wordless = ours.labels == UND
        labels[is_wordless], scores[is_wordless] = UND, 0
        return Verdicts(labels, scores, ours.shares)

    def states(self, sequences: Tokens) -> Bytes:
        return self._ours.states(sequences)
