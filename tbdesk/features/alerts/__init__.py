"""The feature that says when training goes wrong."""
