"""Plain, immutable data: what was logged, and what could not be read."""
