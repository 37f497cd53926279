"""Embeddings: vectors with their labels, projected to two or three dimensions."""
