"""Scalars in CSV, JSON Lines and the Trainer's state."""
