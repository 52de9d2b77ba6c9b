"""Sentence pairs as numbers, in batches that waste little on padding."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from ysyry.core.arrays import Ints, Longs
from ysyry.training.translator.material import Pair
from ysyry.training.translator.recipe import Language, other
from ysyry.training.translator.subwords import END, Subwords
from ysyry.training.translator.typing_forms import as_source

IGNORED = -100


class Batch(NamedTuple):
    """Both are padded with IGNORED."""

    sources: torch.Tensor
    targets: torch.Tensor


class _Lines:
    def __init__(self, lines: list[list[int]]) -> None:
        self.lengths: Longs = np.fromiter(map(len, lines), np.int64, len(lines))
        self._starts = self.lengths.cumsum() - self.lengths
        self._ids: Ints = np.fromiter(chain.from_iterable(lines), np.int32)

    def padded(self, rows: Longs) -> torch.Tensor:
        places = np.arange(self.lengths[rows].max())
        ids = self._ids.take(self._starts[rows, None] + places, mode="clip")
        return torch.from_numpy(np.where(places < self.lengths[rows, None], ids, IGNORED)).long()


class Examples:
    def __init__(self, subwords: Subwords, pairs: dict[Language, Sequence[Pair]]) -> None:
        """`pairs` are listed by the language that they are translated into."""
        sources, targets, end = [], [], [subwords.id(END)]
        for into, each in pairs.items():
            given = [as_source(getattr(pair, other(into)), other(into)) for pair in each]
            wanted = [getattr(pair, into) for pair in each]
            before, after = subwords.source_start(into), subwords.target_start(into)
            sources += [before + ids + end for ids in subwords.encode(given)]
            targets += [after + ids + end for ids in subwords.encode(wanted)]
        self._sources, self._targets = _Lines(sources), _Lines(targets)
        self.tokens = int(self._targets.lengths.sum())

    def epoch(self, tokens: int, seed: Sequence[int]) -> list[Longs]:
        """Each batch's rows, in a random order. Rows of like lengths go together."""
        chance = np.random.default_rng(seed)
        sources, targets = self._sources.lengths, self._targets.lengths
        bands = np.log(sources) // 0.12
        # Going up one band and down the next keeps a batch that spans both even.
        turn = np.where(bands % 2, -1, 1)
        order = np.lexsort((turn * targets * chance.uniform(0.97, 1.03, len(bands)), bands))
        totals = np.maximum(sources, targets)[order].cumsum()
        batches = np.split(order, np.flatnonzero(np.diff(totals // tokens)) + 1)
        return [batches[number] for number in chance.permutation(len(batches))]

    def batch(self, rows: Longs) -> Batch:
        return Batch(self._sources.padded(rows), self._targets.padded(rows))
