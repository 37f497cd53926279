"""The files in which training frameworks leave their hyperparameters."""
