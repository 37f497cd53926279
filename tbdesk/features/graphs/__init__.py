"""The feature that draws the graphs of models."""
