"""Reads files, folders and standard input into batches of posts."""

from ysyry.producers.files.reader import STANDARD_INPUT, Inputs, find_inputs, read_posts

__all__ = ["STANDARD_INPUT", "Inputs", "find_inputs", "read_posts"]
