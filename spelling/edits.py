"""Aligns variants with standard forms by edit distance, and counts what each letter became."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from ysyry.spelling.rules import framed

# A letter with what lies to its left and its right.
Context = tuple[str, str, str]
# How many symbols of the left and of the right.
Shape = tuple[int, int]


def letter_outputs(variant: str, standard: str) -> list[str]:
    """What each letter of the variant becomes. Added letters go with the next, or else the last."""
    outputs, added = list(variant), [""] * (len(variant) + 1)
    for edit in Levenshtein.editops(variant, standard):
        if edit.tag == "insert":
            added[edit.src_pos] += standard[edit.dest_pos]
        else:
            outputs[edit.src_pos] = standard[edit.dest_pos] if edit.tag == "replace" else ""
    outputs[-1] += added[-1]
    return [before + output for before, output in zip(added, outputs, strict=False)]


def contexts(word: str, at: int, shapes: Sequence[Shape]) -> Iterator[Context]:
    """Of the letter at `at`, in those shapes that fit within the word's edges."""
    text, at = framed(word), at + 1
    for left, right in shapes:
        if left <= at < len(text) - right:
            yield text[at - left : at], text[at], text[at + 1 : at + 1 + right]


def count_outputs(
    pairs: Iterable[tuple[str, str]], shapes: Sequence[Shape]
) -> dict[Context, dict[str, int]]:
    # Most contexts come once, and a Counter takes many times as long to make as a dict.
    counts: dict[Context, dict[str, int]] = defaultdict(dict)
    for variant, standard in pairs:
        for at, output in enumerate(letter_outputs(variant, standard)):
            for context in contexts(variant, at, shapes):
                outputs = counts[context]
                outputs[output] = outputs.get(output, 0) + 1
    return dict(counts)
