"""Names for the kinds of array that pass between modules."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Texts = Sequence[str | None] | pa.Array | pa.ChunkedArray


def counted(values: pa.Array | pa.ChunkedArray) -> Counter[str]:
    return Counter(
        {v["values"]: v["counts"] for v in values.drop_null().value_counts().to_pylist()}
    )


def gathered(parts: Iterable[Longs]) -> Longs:
    """End to end, even if there are none."""
    return np.concatenate([np.empty(0, np.int64), *parts])


def flags(values: pa.Array | pa.ChunkedArray) -> Flags:
    """A null is false."""
    result: Flags = values.fill_null(False).to_numpy(zero_copy_only=False)
    return result
