"""Trains the language identifier and derives the word list."""

from ysyry.training.langid.data import read_sources
from ysyry.training.langid.recipe import Trained, save, train

__all__ = ["Trained", "read_sources", "save", "train"]
