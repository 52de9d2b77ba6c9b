"""Finds the Guaraní text to train on."""

from pathlib import Path

from ysyry.core.errors import InputError
from ysyry.core.texts import read_lines
from ysyry.training.held_out import NEVER_TRAINED


def read_guarani(path: Path, encoding: str = "utf-8") -> list[str]:
    """A text file, or a folder's guarani/NAME.txt and parallel/NAME.gn."""
    if not path.is_dir():
        return read_lines(path, encoding)
    files = sorted([*path.glob("guarani/*.txt"), *path.glob("parallel/*.gn")])
    if not (files := [file for file in files if not file.name.startswith(NEVER_TRAINED)]):
        raise InputError(f"{path} has no guarani/NAME.txt and no parallel/NAME.gn")
    return [line for file in files for line in read_lines(file, encoding)]
