"""Loads and paints what is no scalar, for the window and the command line alike."""
