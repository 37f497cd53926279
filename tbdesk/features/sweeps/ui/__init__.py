"""The panel for hyperparameter sweeps."""
