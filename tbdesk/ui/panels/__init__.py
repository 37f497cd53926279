"""One module for each dock."""
