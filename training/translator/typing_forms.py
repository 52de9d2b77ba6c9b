"""The one form in which a translator reads a text, however it was typed."""

import unicodedata

from ysyry.core import orthography
from ysyry.training.translator.recipe import Language

_TO_TILDE = str.maketrans(dict.fromkeys(orthography.NASAL_STAND_INS, orthography.TILDE))


def as_source(text: str, language: Language) -> str:
    """Guaraní `â` and `ä` read as `ã`. A target keeps them: there they may belong to a name."""
    text = orthography.tidy(text)
    if language == "es":
        return text
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).translate(_TO_TILDE))
