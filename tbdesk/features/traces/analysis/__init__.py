"""Calculations on profiler traces."""
