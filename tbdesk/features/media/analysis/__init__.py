"""Calculations on histograms, images, text, audio, PR curves, tensors and graphs."""
