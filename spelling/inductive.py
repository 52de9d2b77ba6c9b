"""The inductive method: a rule for each change, with the least context that spares the others."""

from collections.abc import Mapping

from ysyry.spelling.edits import contexts, count_outputs, letter_outputs
from ysyry.spelling.rules import Rule

_WIDEST_CONTEXT = 5
_SHAPES = [(left, size - left) for size in range(_WIDEST_CONTEXT + 1) for left in range(size + 1)]


def induce(words: Mapping[str, str], min_count: int = 1, tolerance: float = 0) -> list[Rule]:
    """The best supported first.

    A counter-example is a place in any word, changed or not, where a rule would give the wrong
    letter. A rule may have `tolerance` of them, as a share of the places where it applies.
    """
    counts = count_outputs(words.items(), _SHAPES)
    support: dict[Rule, tuple[float, int]] = {}
    for variant, standard in words.items():
        for at, output in enumerate(letter_outputs(variant, standard)):
            if output == variant[at]:
                continue
            fitting = [
                (len(left + right), -right_ones, Rule(old, output, left, right), total)
                for left, old, right in contexts(variant, at, _SHAPES)
                if (right_ones := counts[left, old, right][output]) >= min_count
                and (total := sum(counts[left, old, right].values())) - right_ones
                <= tolerance * total
            ]
            if fitting:
                _, fewest, rule, total = min(fitting)
                support[rule] = fewest / (total + 1), fewest
    return sorted(support, key=lambda rule: (support[rule], rule))
