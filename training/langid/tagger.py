"""Trains the token tagger with CRFsuite."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pycrfsuite

from ysyry.core.compiled import Strings
from ysyry.core.lookup import Lookup
from ysyry.core.orthography import spelling_keys
from ysyry.core.tokens import WORD, capitalised, tokenize
from ysyry.langid.capitals import Capitals
from ysyry.langid.tagger import STATES, Tagger, as_sequence, feature_chunks
from ysyry.langid.words import GUARANI, SPANISH, WordModel, prepare
from ysyry.training.langid.data import Source, Tagged

_CAPITALS_WORDS = 60_000
_SETTINGS = {"c1": 0.1, "c2": 2, "max_iterations": 80, "feature.possible_transitions": True}


class Described(NamedTuple):
    features: list[list[str]]
    states: list[str]


def count_capitals(sources: list[Source]) -> Capitals:
    """From words that follow another word, where only a name needs a capital."""
    uses: Counter[str] = Counter()
    as_name: Counter[str] = Counter()
    for source in sources:
        if source.language not in (GUARANI, SPANISH):
            continue
        tokens = tokenize(Strings.of(source.lines))
        is_word = tokens.form_kinds[tokens.form_ids] == WORD
        is_inside = np.append(is_word, False) & np.append(False, is_word)
        is_inside[tokens.offsets] = False
        counts = np.bincount(tokens.form_ids[is_inside[:-1]], minlength=tokens.forms.size).tolist()
        words = prepare(spelling_keys(tokens.forms)).to_list()
        is_name = capitalised(tokens.forms).tolist()
        for number, form in enumerate(tokens.forms.to_list()):
            if counts[number] and not form.isupper():
                uses[words[number]] += counts[number]
                as_name[words[number]] += counts[number] * is_name[number]
    common = [word for word, _ in uses.most_common(_CAPITALS_WORDS)]
    tenths = [round(10 * (as_name[word] + 0.25) / (uses[word] + 0.5)) for word in common]
    return Capitals(Lookup.of(Strings.of(common)), np.array(tenths, np.uint8))


def describe(sentence: Tagged, model: WordModel, capitals: Capitals) -> Described:
    chunks = feature_chunks(model, capitals, as_sequence(Strings.of(sentence.tokens)))
    rows = [list(map(str, row)) for _, digests in chunks for row in digests.tolist()]
    return Described(rows, sentence.states)


def fit(sentences: Iterable[Described]) -> Tagger:
    with tempfile.TemporaryDirectory() as folder:
        return compiled(train_field(sentences, Path(folder, "field")))


def train_field(sentences: Iterable[Described], path: Path) -> Any:
    trainer = pycrfsuite.Trainer(params=_SETTINGS, verbose=False)
    for sentence in sentences:
        trainer.append(*sentence)
    trainer.train(str(path))
    field = pycrfsuite.Tagger()
    field.open(str(path))
    return field


def compiled(field: Any) -> Tagger:
    """CRFsuite's weights as arrays."""
    learned = field.info()
    rows = {
        name: row for row, name in enumerate(sorted({name for name, _ in learned.state_features}))
    }
    weights = np.zeros((len(rows), len(STATES)), np.float32)
    for (name, state), weight in learned.state_features.items():
        weights[rows[name], STATES.index(state)] = weight
    transitions = np.zeros((len(STATES), len(STATES)), np.float32)
    for (before, after), weight in learned.transitions.items():
        transitions[STATES.index(before), STATES.index(after)] = weight
    return Tagger(Lookup.of_digests(np.array(list(map(int, rows)), np.int64)), weights, transitions)
