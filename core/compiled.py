"""What the Numba kernels share: their decorator, and strings as plain arrays.

Numba's disk cache notices changes only in the file that defines a kernel. After editing a helper
here that kernels elsewhere call, run `make clean`.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
import pyarrow as pa
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.extending import intrinsic

from ysyry.core.arrays import Bytes, Longs, Texts
from ysyry.core.errors import InputError

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Large enough that most words repeat within a slice, small enough to stay in the CPU's caches.
SLICE_BYTES = 4 * 2**20
SLICE_ROWS = 2**17


class _Cache(FunctionCache):
    """Numba's own loads the whole compiler first, which takes a quarter of a short command."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


def kernel(function: _Function) -> _Function:
    """Compile on first use, keep the result on disk and let other threads run meanwhile."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """A kernel's helper, which the compiler writes into its caller."""
    return cast(_Function, numba.njit(forceinline=True)(function))


class Strings(NamedTuple):
    """UTF-8 strings laid end to end: string i is `data[offsets[i]:offsets[i + 1]]`."""

    data: Bytes
    offsets: Longs

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @classmethod
    def of(cls, texts: Texts) -> "Strings":
        """View the texts, without copying an Arrow array's bytes. A null reads as empty."""
        array = as_string_array(texts)
        if len(array) == 0:
            return cls(np.empty(0, np.uint8), np.zeros(1, np.int64))
        _, offsets, data = array.buffers()
        width = np.dtype(np.int32 if array.type == pa.string() else np.int64)
        bounds = np.frombuffer(offsets, width, len(array) + 1, array.offset * width.itemsize)
        view = np.frombuffer(data or b"", np.uint8)
        # Numba would compile each kernel twice if some inputs were writable and some not.
        view.flags.writeable = False
        return cls(view, bounds.astype(np.int64))

    def slices(self) -> Iterator["Strings"]:
        """Cut into runs of whole strings, so that working memory does not grow with the input."""
        start = 0
        while (
            self.size - start > SLICE_ROWS or self.offsets[-1] - self.offsets[start] > SLICE_BYTES
        ):
            stop = int(np.searchsorted(self.offsets, self.offsets[start] + SLICE_BYTES))
            stop = min(stop, start + SLICE_ROWS)
            if stop == self.size:
                break
            yield Strings(self.data, self.offsets[start : stop + 1])
            start = stop
        yield Strings(self.data, self.offsets[start:])

    def to_arrow(self) -> pa.Array:
        return pa.LargeStringArray.from_buffers(
            self.size, pa.py_buffer(self.offsets), pa.py_buffer(self.data)
        )

    def to_list(self) -> list[str]:
        data = self.data.tobytes()
        return [data[start:stop].decode() for start, stop in pairwise(self.offsets.tolist())]


def as_string_array(texts: Texts) -> pa.Array:
    if isinstance(texts, str | bytes):
        raise TypeError("expected a list of texts; put a single text in a list: [text]")
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.cast(pa.large_string()).combine_chunks()
    elif not isinstance(texts, pa.Array):
        try:
            texts = pa.array(texts, pa.large_string(), from_pandas=True)
        except UnicodeEncodeError as error:
            raise InputError(f"half of a surrogate pair in {error.object[:60]!r}") from error
        return as_string_array(texts)
    if texts.type not in (pa.string(), pa.large_string()):
        texts = texts.cast(pa.large_string())
    return texts.fill_null("") if texts.null_count else texts


@inlined
def decode(data: Bytes, at: int) -> tuple[int, int]:
    """The code point at `at`, and where the next one starts. Arrow vouches for the UTF-8."""
    lead = int(data[at])
    if lead < 0x80:
        return lead, at + 1
    second = int(data[at + 1]) & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, at + 2
    third = int(data[at + 2]) & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | second << 6 | third, at + 3
    return (lead & 0x07) << 18 | second << 12 | third << 6 | int(data[at + 3]) & 0x3F, at + 4


def _eight_bytes(_: Any, data: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        address = builder.gep(array.data, [values[1]])
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return numba.int64(data, numba.int64), generate


def _trailing_zeros(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.Constant(ir.IntType(1), 0))

    return numba.int64(numba.int64), generate


# For kernels only. `eight_bytes(data, at)` reads `data[at:at + 8]`, which must exist, as one
# little-endian number: a loop over a word's bytes would cost a mispredicted branch at its end.
eight_bytes = cast(Callable[[Bytes, int], int], intrinsic(_eight_bytes))
trailing_zeros = cast(Callable[[int], int], intrinsic(_trailing_zeros))
