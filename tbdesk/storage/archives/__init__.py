"""Logs in .zip and .tar files."""
