"""Calculations on long series of points."""
