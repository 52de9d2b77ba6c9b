"""Finds the Guaraní paragraphs of a page that is largely in another language."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.arrays import Flags
from ysyry.core.compiled import Strings
from ysyry.langid.model import OTHER, Identifier, judge_all

# Anything shorter is a post, whose Spanish lines are part of its Jopara.
_PAGE_CHARACTERS = 300
# A headline or a byline in Spanish is no reason to cut an article up.
_LEAST_LEFT_OUT = 0.25


def guarani_paragraphs(pages: pa.Array, model: Identifier) -> pa.Array:
    """For each page, the list of its lines that are Guaraní."""
    lines = pc.split_pattern_regex(pages, r"\s*\n\s*")
    is_guarani = judge_all(model, Strings.of(lines.values)).labels < OTHER
    offsets = np.concatenate(([0], is_guarani.cumsum()))[lines.offsets.to_numpy()]
    return pa.ListArray.from_arrays(offsets, lines.values.filter(is_guarani).cast(pa.string()))


def excerpts(texts: pa.Array, is_kept: Flags, model: Identifier) -> pa.Array:
    """The Guaraní paragraphs of each kept page, as one text; null where the whole text stands."""
    result = pa.nulls(len(texts), pa.string())
    rows = np.flatnonzero(is_kept & (pc.binary_length(texts).to_numpy() >= _PAGE_CHARACTERS))
    pages = texts.take(rows)
    is_page = pc.and_(
        pc.match_substring(pages, "\n"), pc.greater_equal(pc.utf8_length(pages), _PAGE_CHARACTERS)
    )
    if not pc.any(is_page).as_py():
        return result
    rows, pages = rows[is_page.to_numpy(zero_copy_only=False)], pages.filter(is_page)
    found = pc.binary_join(guarani_paragraphs(pages, model), "\n")
    share = pc.utf8_length(found).to_numpy() / pc.utf8_length(pages).to_numpy()
    is_excerpt = (share > 0) & (share <= 1 - _LEAST_LEFT_OUT)
    mask = np.zeros(len(texts), np.bool_)
    mask[rows[is_excerpt]] = True
    return pc.replace_with_mask(result, mask, found.filter(is_excerpt))
