"""The panels for hyperparameter sweeps."""
