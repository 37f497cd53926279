"""Runs that the readers of plugins give."""
