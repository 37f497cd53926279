"""Calculations on MindData profiles."""
