"""Turns bytes into model data: the interface of readers, the parsers that they share, and the readers of runs."""
