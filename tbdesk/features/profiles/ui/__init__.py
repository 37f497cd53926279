"""The panels for MindData profiles."""
