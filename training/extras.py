"""The optional libraries, which only some commands need."""

from importlib.util import find_spec

from ysyry.core.errors import YsyryError

_MODULES = {
    "vectors": ("gensim", "matplotlib"),
    "translate": ("ctranslate2", "tokenizers"),
    "train-translator": ("ctranslate2", "matplotlib", "torch", "transformers"),
}


def require(extra: str, purpose: str) -> None:
    if missing := [name for name in _MODULES[extra] if not find_spec(name)]:
        raise YsyryError(
            f"{purpose} needs {' and '.join(missing)}; "
            f'in a clone of ysyry, run: pip install -e ".[{extra}]"'
        )
