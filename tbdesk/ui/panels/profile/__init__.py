"""The three panels of a MindData profile."""
