"""The charts of a MindData profile."""
