"""Charts of MindData profiles, without Qt."""
