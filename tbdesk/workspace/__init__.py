"""The user's choices and how they are stored, separately from the logged data."""
