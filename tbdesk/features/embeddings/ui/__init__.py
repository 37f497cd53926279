"""The Embeddings panel, and the painting of its points."""
