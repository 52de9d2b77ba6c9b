"""Where tokens stand in their texts. The tokenizer keeps only their order."""

import numpy as np

from ysyry.core.arrays import Bytes, Ints, Longs
from ysyry.core.compiled import Strings, decode, inlined, kernel
from ysyry.core.tokens import Tokens


def spans(texts: Strings, tokens: Tokens) -> Longs:
    """A row of the tokens' starts and one of their ends, in characters of their own texts."""
    return _spans(*texts, tokens.offsets, tokens.form_ids, *tokens.forms)


@inlined
def token_start(data: Bytes, at: int, forms: Bytes, first: int) -> int:
    """Only spaces and invisible marks lie between tokens, and no token starts with one."""
    wanted = decode(forms, first)[0]
    while True:
        point, after = decode(data, at)
        if point == wanted:
            return at
        at = after


@kernel
def _spans(
    data: Bytes, bounds: Longs, offsets: Longs, form_ids: Ints, forms: Bytes, form_bounds: Longs
) -> Longs:
    result = np.empty((2, len(form_ids)), np.int64)
    for text in range(len(offsets) - 1):
        at, characters = bounds[text], 0
        for token in range(offsets[text], offsets[text + 1]):
            first, last = form_bounds[form_ids[token]], form_bounds[form_ids[token] + 1]
            start = token_start(data, at, forms, first)
            for edge, stop in enumerate((start, start + last - first)):
                for byte in range(at, stop):
                    characters += data[byte] & 0xC0 != 0x80
                at, result[edge, token] = stop, characters
    return result
