"""Which hyperparameter mattered."""
