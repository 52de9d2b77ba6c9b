"""From a snapshot's rows to the sentences that a translator learns from and is judged on."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ysyry import parallel
from ysyry.core.errors import InputError
from ysyry.core.keys import text_keys
from ysyry.core.orthography import tidy
from ysyry.parallel.sentences import one_line, split_sentences
from ysyry.training.inputs import Inputs
from ysyry.training.translator.recipe import Language

LEAST_PAIRS = 20
_DEV_PAIRS = 400
# Dictionary entries say little about how well sentences are translated.
_DEV_WORDS = 4
_LONGEST = 500
_SURE_LINK = 0.5


class Pair(NamedTuple):
    gn: str
    es: str


class Material(NamedTuple):
    """`alone` has the sentences to back-translate, by their language."""

    train: list[Pair]
    dev: list[Pair]
    alone: dict[Language, list[str]]
    record: dict[str, Any]


def gather(
    train: Inputs, validation: Inputs, alone: dict[Language, list[str]], uses_all: bool
) -> Material:
    """With `uses_all`, the validation pairs that are not drawn for dev are learned from too."""
    left_out = Counter[str]()
    pairs, candidates = _pairs(train.pairs, left_out), _pairs(validation.pairs, Counter())
    if len(pairs) < LEAST_PAIRS:
        raise InputError(
            f"{train.record['snapshot']} has {len(pairs)} usable sentence pairs to train on; at "
            f"least {LEAST_PAIRS} are needed, and thousands for any quality. `ysyry ingest` reads "
            "NAME.gn beside NAME.es, and TMX"
        )
    # One long file can put every pair in one split.
    dev = _drawn(candidates, _DEV_PAIRS) or _drawn(pairs, min(_DEV_PAIRS, len(pairs) // 10))
    pairs = list(dict.fromkeys(pairs + candidates)) if uses_all else pairs
    held = set(_keys([side for pair in dev for side in pair])) - {""}
    keys = [_keys(side) for side in zip(*pairs, strict=True)]
    kept = [pair for pair, *both in zip(pairs, *keys, strict=True) if held.isdisjoint(both)]
    left_out["in_dev"] = len(pairs) - len(kept)
    if not kept:
        raise InputError(f"every pair of {train.record['snapshot']} repeats a dev sentence")
    known = held.union(*keys)
    sentences = {language: _unpaired(texts, known) for language, texts in alone.items()}
    record = train.record | {
        "sha256": train.record["sha256"] | validation.record["sha256"],
        "pairs": len(kept),
        "dev_pairs": len(dev),
        "left_out": dict(+left_out),
        "monolingual_sentences": {language: len(each) for language, each in sentences.items()},
    }
    return Material(kept, dev, sentences, record)


def is_balanced(pair: Pair) -> bool:
    """The added characters excuse short pairs, whose ratios vary most."""
    shorter, longer = sorted(map(len, pair))
    return shorter > 0 and longer + 15 <= 1.9 * (shorter + 15)


def _pairs(table: pa.Table, left_out: Counter[str]) -> list[Pair]:
    kept = []
    for sides in zip(table["guarani"].to_pylist(), table["spanish"].to_pylist(), strict=True):
        for pair in _sentence_by_sentence(Pair(*(one_line(tidy(side or "")) for side in sides))):
            if max(map(len, pair)) > _LONGEST:
                left_out["too_long"] += 1
            elif not is_balanced(pair):
                left_out["unequal_lengths"] += 1
            else:
                kept.append(pair)
    return list(dict.fromkeys(kept))


def _sentence_by_sentence(pair: Pair) -> list[Pair]:
    """Older corpora often have sentences on one side that the other lacks. Learning those would
    teach the model to invent and to omit."""
    guarani, spanish = map(split_sentences, pair)
    if len(guarani) * len(spanish) <= 1:
        return [pair]
    found = [
        Pair(" ".join(guarani[n] for n in link.guarani), " ".join(spanish[n] for n in link.spanish))
        for link in parallel.align(guarani, spanish)
        if link.guarani and link.spanish and link.score >= _SURE_LINK
    ]
    return found or [pair]


def _drawn(pairs: list[Pair], count: int) -> list[Pair]:
    """By hash, so that the draw changes little as a corpus grows."""

    def rank(pair: Pair) -> tuple[bool, int]:
        return len(pair.es.split()) < _DEV_WORDS, zlib.crc32(pair.gn.encode())

    return sorted(pairs, key=rank)[:count]


def _unpaired(texts: Iterable[str], known: set[str]) -> list[str]:
    def sentences() -> Iterator[str]:
        for text in texts:
            for sentence in split_sentences(tidy(text)):
                if len(sentence) <= _LONGEST // 2 and " " in sentence:
                    yield sentence

    distinct = list(dict.fromkeys(sentences()))
    return [s for s, key in zip(distinct, _keys(distinct), strict=True) if key and key not in known]


def _keys(texts: Sequence[str]) -> list[str]:
    return text_keys(texts, words_only=True).to_pylist() if texts else []
