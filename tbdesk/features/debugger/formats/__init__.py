"""Parsers for TensorFlow debugger dumps."""
