"""The one form in which a translator reads a text, however it was typed."""

import re
import unicodedata

from ysyry.core import orthography
from ysyry.training.translator.recipe import Language

_TO_TILDE = str.maketrans(dict.fromkeys(orthography.NASAL_STAND_INS, orthography.TILDE))
# `Müller` and `lingüística` mean their dieresis.
_TRUE_DIERESIS = re.compile("((?<=[ (“])[A-Z][a-z]*[aou]\u0308|gu\u0308(?=[ei]))")
# Addresses, and runs of other scripts and emoji. A model would put words of its own in their place.
_OPAQUE = re.compile(
    r"((?<!\S)\S{0,100}?(?:://|www\.|@\w)\S*"
    r"|[^\0-\u036f\u1e00-\u1eff\u200e-\u20cf\ua78b\ua78c\uff07\ufeff]+)"
)


def pieces(sentence: str) -> list[tuple[str, bool]]:
    """Its parts, each with whether it is to be translated. The others are copied."""
    parts = enumerate(_OPAQUE.split(sentence))
    return [(p.strip(), n % 2 == 0 and any(map(str.isalpha, p))) for n, p in parts if p.strip()]


def as_source(text: str, language: Language) -> str:
    """Guaraní `â` and `ä` read as `ã`. A target keeps them: there they may belong to a name."""
    text = orthography.tidy(text)
    if language == "es":
        return text
    parts = _TRUE_DIERESIS.split(unicodedata.normalize("NFD", text))
    parts[::2] = [part.translate(_TO_TILDE) for part in parts[::2]]
    return unicodedata.normalize("NFC", "".join(parts))
