"""Parsers for MindData profiles."""
