"""The feature for the runs that plugins read."""
