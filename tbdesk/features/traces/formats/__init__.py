"""Parsers for profiler traces."""
