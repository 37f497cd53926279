"""The feature for training runs."""
