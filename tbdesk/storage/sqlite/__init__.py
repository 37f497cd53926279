"""Reads SQLite databases that another program may be writing, or may have damaged."""
