"""Calculations on TensorFlow debugger dumps."""
