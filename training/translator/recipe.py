"""The choices that make one translator differ from another."""

from dataclasses import dataclass
from typing import Literal

Language = Literal["gn", "es"]
LANGUAGES: tuple[Language, ...] = ("gn", "es")
NAMES = {"gn": "Guaraní", "es": "Spanish"}
HEAD_WIDTH = 64
BEAM = 4


def other(language: Language) -> Language:
    return "es" if language == "gn" else "gn"


@dataclass(frozen=True)
class Recipe:
    """Fixed for the life of a run. With `pretrained`, the network's shape is that model's."""

    into: tuple[Language, ...] = LANGUAGES
    pretrained: str | None = None
    vectors: tuple[str, ...] = ()
    subwords: int = 4096
    width: int = 192
    layers: int = 3
    dropout: float = 0.1
    learning_rate: float | None = None
    batch_tokens: int = 3072
    seed: int = 0


@dataclass(frozen=True)
class Budget:
    """Training ends at whichever comes first. Both count from the run's first start."""

    minutes: float = 20
    epochs: float = 50
