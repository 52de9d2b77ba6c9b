"""A fixed set of strings that compiled code can search, held as their 64-bit digests."""

from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Bytes, Ints, Longs
from ysyry.core.compiled import Strings, kernel

ABSENT = -1


class Lookup(NamedTuple):
    digests: Longs
    slots: Ints

    @classmethod
    def of(cls, keys: Strings) -> "Lookup":
        """Of equal keys, the first is the one found."""
        return cls.of_digests(_digests(*keys))

    @classmethod
    def of_digests(cls, digests: Longs) -> "Lookup":
        return cls(digests, _fill(digests, 1 << (3 * len(digests)).bit_length()))

    def find(self, words: Strings) -> Ints:
        """Each word's position among the keys, or ABSENT."""
        return _find(_digests(*words), self.digests, self.slots)


@kernel
def _digests(data: Bytes, offsets: Longs) -> Longs:
    """Model files store these, so a change here needs a new model format."""
    digests = np.empty(len(offsets) - 1, np.int64)
    for word in range(len(digests)):
        digest = 0x6A09E667F3BCC908
        for at in range(offsets[word], offsets[word + 1]):
            digest = (digest ^ data[at]) * 0x100000001B3
        digests[word] = digest ^ (digest >> 32 & 0xFFFFFFFF)
    return digests


@kernel
def _fill(digests: Longs, size: int) -> Ints:
    slots = np.full(size, ABSENT, np.int32)
    for key in range(len(digests)):
        slot = digests[key] & (size - 1)
        while slots[slot] != ABSENT:
            slot = (slot + 1) & (size - 1)
        slots[slot] = key
    return slots


@kernel
def _find(wanted: Longs, digests: Longs, slots: Ints) -> Ints:
    mask = len(slots) - 1
    # A pass of its own lets the processor wait for many cache misses at once.
    found = np.empty(len(wanted), np.int32)
    for word in range(len(wanted)):
        found[word] = slots[wanted[word] & mask]
    for word in range(len(wanted)):
        slot = wanted[word] & mask
        while found[word] != ABSENT and digests[found[word]] != wanted[word]:
            slot = (slot + 1) & mask
            found[word] = slots[slot]
    return found
