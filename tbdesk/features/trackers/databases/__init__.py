"""Finds the SQLite databases of trackers, and tells whose they are."""
