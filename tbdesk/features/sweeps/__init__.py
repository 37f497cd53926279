"""The feature for hyperparameter sweeps."""
