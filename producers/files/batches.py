"""Gathers a reader's records into batches, and reads batches before they are wanted."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")


def batched(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    """What came before a failure is sound, and is yielded before the failure is raised."""
    batch: list[_Item] = []
    try:
        for item in items:
            batch.append(item)
            if len(batch) == size:
                yield batch
                batch = []
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


@contextmanager
def read_ahead(items: Iterator[_Item], most: int) -> Iterator[Iterator[_Item]]:
    """Takes some in another thread until the block ends. Gives them all, to be used after it."""
    taken: deque[_Item] = deque()
    is_over = threading.Event()

    def take() -> None:
        for item in islice(items, most):
            taken.append(item)
            if is_over.is_set():
                return

    def all_items() -> Iterator[_Item]:
        while taken:
            yield taken.popleft()
        taking.result()
        yield from items

    with ThreadPoolExecutor(1) as pool:
        taking = pool.submit(take)
        try:
            yield all_items()
        finally:
            is_over.set()
