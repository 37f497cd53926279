"""One folder for each feature. Features do not import each other."""
