"""Draws a mesh into an array of pixels, with NumPy alone."""
