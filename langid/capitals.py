"""Which words are names, judged by how often they have a capital inside a sentence."""

from typing import NamedTuple

from ysyry.core.arrays import Bytes
from ysyry.core.lookup import Lookup

# From this many tenths up, a word that opens a sentence is taken for a name too.
NAME_TENTHS = 9


class Capitals(NamedTuple):
    """For each word, in how many tenths of its uses it had a capital."""

    words: Lookup
    tenths: Bytes
