"""Scalars in CSV, JSON Lines and JSON files. The modules that recognise a file avoid NumPy."""
