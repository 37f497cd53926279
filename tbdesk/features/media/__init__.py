"""The feature for histograms, images, text, audio, PR curves and tensors."""
