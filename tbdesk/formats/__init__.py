"""Turns bytes into model data. There is a package for each format, and one registry."""
