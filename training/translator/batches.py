"""Sentence pairs as numbers, in batches that waste little on padding."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ysyry.core.arrays import Longs
from ysyry.training.translator.material import Pair
from ysyry.training.translator.recipe import Language, other
from ysyry.training.translator.subwords import END, Subwords
from ysyry.training.translator.typing_forms import as_source

IGNORED = -100
# The tokenizer takes kilobytes for each text that it is given at once.
_AT_ONCE = 10_000


class Batch(NamedTuple):
    """Both are padded with IGNORED."""

    sources: torch.Tensor
    targets: torch.Tensor


class _Lines:
    def __init__(self, lines: Iterable[list[int]]) -> None:
        ids, lengths = array("i"), array("q")
        for line in lines:
            ids.extend(line)
            lengths.append(len(line))
        self._ids, self.lengths = np.asarray(ids), np.asarray(lengths)
        self._starts = self.lengths.cumsum() - self.lengths

    def padded(self, rows: Longs) -> torch.Tensor:
        places = np.arange(self.lengths[rows].max())
        ids = self._ids.take(self._starts[rows, None] + places, mode="clip")
        return torch.from_numpy(np.where(places < self.lengths[rows, None], ids, IGNORED)).long()


class Examples:
    def __init__(self, subwords: Subwords, pairs: dict[Language, Sequence[Pair]]) -> None:
        """`pairs` are listed by the language that they are translated into."""
        end = [subwords.id(END)]

        def lines(are_sources: bool) -> Iterator[list[int]]:
            for into, each in pairs.items():
                language = other(into) if are_sources else into
                start = (subwords.source_start if are_sources else subwords.target_start)(into)
                for first in range(0, len(each), _AT_ONCE):
                    texts = [getattr(pair, language) for pair in each[first : first + _AT_ONCE]]
                    texts = [as_source(text, language) for text in texts] if are_sources else texts
                    yield from (start + ids + end for ids in subwords.encode(texts))

        self._sources, self._targets = _Lines(lines(True)), _Lines(lines(False))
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
