"""An in-memory index of the digests that a table holds."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ysyry.core.arrays import Flags, Longs

COLUMNS = ["id_digest", "content_digest"]


class _File(NamedTuple):
    ids: Longs
    contents: Longs


class Matches(NamedTuple):
    """For each id asked about: whether it is stored, and with what content."""

    found: Flags
    contents: Longs
    files: list[str]


class DigestIndex:
    """Sixteen bytes a row. Data files never change, so each is read once."""

    def __init__(self) -> None:
        self._files: dict[str, _File] = {}

    def follow(self, files: Iterable[str], read: Callable[[str, list[str]], pa.Table]) -> None:
        wanted = set(files)
        for name in self._files.keys() - wanted:
            del self._files[name]
        for name in wanted - self._files.keys():
            ids, contents = (column.to_numpy() for column in read(name, COLUMNS).columns)
            order = np.argsort(ids)
            self._files[name] = _File(ids[order], contents[order])

    def ids_by_file(self) -> dict[str, Longs]:
        return {name: file.ids for name, file in self._files.items()}

    def find(self, ids: Longs) -> Matches:
        matches = Matches(np.zeros(len(ids), np.bool_), np.zeros(len(ids), np.int64), [])
        # Sorted needles walk each file once, instead of jumping about in it.
        order = np.argsort(ids)
        needles = ids[order]
        for name, file in self._files.items():
            hits, places = located(file.ids, needles)
            if len(hits):
                matches.found[order[hits]] = True
                matches.contents[order[hits]] = file.contents[places]
                matches.files.append(name)
        return matches


def located(ordered: Longs, needles: Longs) -> tuple[Longs, Longs]:
    """The numbers of the needles that are among the sorted digests, and their places there."""
    if not len(ordered):
        return ordered, ordered
    places = np.searchsorted(ordered, needles).clip(max=len(ordered) - 1)
    hits = np.flatnonzero(ordered[places] == needles)
    return hits, places[hits]
