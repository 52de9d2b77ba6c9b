"""Makes pairs from text in one language: its translation is the source, and it is the target."""

import random
from collections.abc import Callable

from ysyry.training.translator.material import Pair, is_balanced
from ysyry.training.translator.recipe import Language, other
from ysyry.training.translator.translating import Engine

_AT_ONCE = 500


def back_translated(
    engine: Engine,
    sentences: list[str],
    language: Language,
    most: int,
    should_stop: Callable[[], bool],
) -> list[Pair]:
    chosen, pairs = random.Random(0).sample(sentences, min(most, len(sentences))), list[Pair]()
    for start in range(0, len(chosen), _AT_ONCE):
        real = chosen[start : start + _AT_ONCE]
        made = engine.translate(real, other(language), beam=1)
        pairs += map(Pair, real, made) if language == "gn" else map(Pair, made, real)
        if should_stop():
            break
    # A mere copy would teach the model to leave text untranslated.
    return [pair for pair in pairs if is_balanced(pair) and pair.gn != pair.es]
