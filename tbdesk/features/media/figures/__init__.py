"""Charts of histograms, images, text, audio, PR curves, tensors and graphs, without Qt."""
