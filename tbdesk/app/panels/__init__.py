"""The panels that belong to no feature."""
