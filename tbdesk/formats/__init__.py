"""Bytes become model data here: a package for each format, and one registry."""
