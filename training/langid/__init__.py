"""Trains the language identifier and derives the word list."""

from ysyry.training.langid.data import read_sources, read_tagged
from ysyry.training.langid.recipe import Trained, save, train
from ysyry.training.langid.reviewed import read_reviewed

__all__ = ["Trained", "read_reviewed", "read_sources", "read_tagged", "save", "train"]
