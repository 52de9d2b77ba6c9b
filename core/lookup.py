"""A fixed set of strings that compiled code can search, held as their 64-bit digests."""

from typing import NamedTuple

import numpy as np

from ysyry.core.arrays import Bytes, Ints, Longs
from ysyry.core.compiled import Strings, inlined, kernel

ABSENT = -1
# The state of a digest before its first byte.
EMPTY = 0x6A09E667F3BCC908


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
        return self.find_digests(_digests(*words))

    def find_digests(self, digests: Longs) -> Ints:
        return _find(digests, self.digests, self.slots)


@inlined
def extended(state: int, byte: int) -> int:
    return (state ^ byte) * 0x100000001B3


@inlined
def finished(state: int) -> int:
    return state ^ (state >> 32 & 0xFFFFFFFF)


@inlined
def digest_of(data: Bytes, start: int, stop: int) -> int:
    """Model files store these, so a change here needs a new model format."""
    state = EMPTY
    for at in range(start, stop):
        state = extended(state, data[at])
    return finished(state)


@inlined
def place_of(digest: int, digests: Longs, slots: Ints) -> int:
    slot = digest & (len(slots) - 1)
    while slots[slot] != ABSENT and digests[slots[slot]] != digest:
        slot = (slot + 1) & (len(slots) - 1)
    return int(slots[slot])


@kernel
def _digests(data: Bytes, offsets: Longs) -> Longs:
    digests = np.empty(len(offsets) - 1, np.int64)
    for word in range(len(digests)):
        digests[word] = digest_of(data, offsets[word], offsets[word + 1])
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
        if found[word] != ABSENT and digests[found[word]] != wanted[word]:
            found[word] = place_of(wanted[word], digests, slots)
    return found
