"""The feature for MindData profiles."""
