"""A text's words as one string of keys, which is what both search back ends match."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core import orthography
from ysyry.core.arrays import Texts
from ysyry.core.compiled import Strings
from ysyry.core.tokens import HANDLE, LINK, PUNCTUATION, tokenize

_SPACE = pa.scalar(" ", pa.large_string())


def text_keys(texts: Texts, exact: bool = False, words_only: bool = False) -> pa.ChunkedArray:
    """Keys joined by spaces. Punctuation is left out; with `words_only`, handles and links too."""
    left_out = (PUNCTUATION, HANDLE, LINK) if words_only else (PUNCTUATION,)
    return pa.chunked_array(_joined(part, exact, left_out) for part in Strings.of(texts).slices())


def _joined(texts: Strings, exact: bool, left_out: tuple[int, ...]) -> pa.Array:
    tokens = tokenize(texts)
    keys = (orthography.exact_keys if exact else orthography.search_keys)(tokens.forms).to_arrow()
    # A link is one key: the words in its path are not words of the text.
    if (is_link := tokens.form_kinds == LINK).any():
        typed = tokens.forms.to_arrow()
        keys = pc.if_else(is_link, typed if exact else pc.ascii_lower(typed), keys)
    is_kept = ~np.isin(tokens.form_kinds, left_out)[tokens.form_ids]
    offsets = np.concatenate(([0], is_kept.cumsum()))[tokens.offsets]
    lists = pa.LargeListArray.from_arrays(offsets, keys.take(tokens.form_ids[is_kept]))
    return pc.binary_join(lists, _SPACE).cast(pa.string())
