"""Loads and paints one logged value."""
