"""The panels for histograms, images, text, audio, PR curves, tensors and graphs."""
