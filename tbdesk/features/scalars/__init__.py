"""The feature for charts of scalars."""
