"""The files that hold vectors, labels and sprites."""
