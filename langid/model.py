"""The statistical identifier: words, then passages, then a label."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from ysyry.core.arrays import Bytes, Floats, Ints
from ysyry.core.compiled import Strings, kernel
from ysyry.core.errors import InputError
from ysyry.core.network import Network
from ysyry.core.orthography import spelling_keys
from ysyry.core.tokens import WORD, Tokens, tokenize
from ysyry.langid.capitals import Capitals
from ysyry.langid.evidence import Evidence, gather
from ysyry.langid.tagger import Tagger
from ysyry.langid.words import WordModel, prepare

LABELS = ("gn", "jopara", "other", "und")
GN, JOPARA, OTHER, UND = range(len(LABELS))
LABEL_NAMES = pa.array(LABELS)

# So one borrowed word makes a post Jopara, and not a whole article.
_PURE_SHARE = 0.95


class Verdicts(NamedTuple):
    """For each text. `labels` are positions in LABELS."""

    labels: Bytes
    scores: Floats
    shares: Floats


class Identifier(Protocol):
    @property
    def version(self) -> str: ...

    def judge(self, texts: Strings, tokens: Tokens) -> Verdicts: ...

    def states(self, sequences: Tokens) -> Bytes: ...


@dataclass(frozen=True)
class Model:
    words: WordModel
    capitals: Capitals
    network: Network
    # The least score that is labelled Guaraní.
    threshold: float
    tagger: Tagger | None = None
    version: str = "unsaved"

    def judge(self, texts: Strings, tokens: Tokens) -> Verdicts:
        found = evidence(self.words, self.capitals, tokens)
        log_odds = self.network.log_odds(found.features)
        return Verdicts(*_decide(log_odds, *found[1:], self.threshold))

    def states(self, sequences: Tokens) -> Bytes:
        if self.tagger is None:
            raise InputError(
                "this model cannot tag tokens: its training data had no tokens/ folder"
            )
        return self.tagger.states(self.words, self.capitals, sequences)


def judge_all(model: Identifier, texts: Strings) -> Verdicts:
    parts = [model.judge(part, tokenize(part)) for part in texts.slices()]
    return parts[0] if len(parts) == 1 else Verdicts(*map(np.concatenate, zip(*parts, strict=True)))


def evidence(model: WordModel, capitals: Capitals, tokens: Tokens) -> Evidence:
    words = prepare(spelling_keys(tokens.forms))
    return gather(tokens, words, *model.logits(words, tokens.form_kinds != WORD), capitals)


@kernel
def guarani_labels(shares: Floats) -> Bytes:
    labels = np.empty(len(shares), np.uint8)
    for text, share in enumerate(shares):
        labels[text] = GN if share > _PURE_SHARE else JOPARA
    return labels


@kernel
def _decide(
    log_odds: Floats, owners: Ints, passages: Ints, guarani: Ints, other: Ints, threshold: float
) -> tuple[Bytes, Floats, Floats]:
    scores = np.zeros(len(passages), np.float32)
    for passage, text in enumerate(owners):
        # Each further passage is a further chance of a false alarm, so the odds are shared out.
        score = 1 / (1 + passages[text] * np.exp(-log_odds[passage]))
        scores[text] = max(scores[text], score)
    shares = (guarani / np.maximum(guarani + other, 1)).astype(np.float32)
    labels = guarani_labels(shares)
    for text in range(len(passages)):
        if scores[text] < threshold:
            labels[text] = OTHER if passages[text] else UND
    return labels, scores, shares
