"""Trackio's databases, and its inbox of JSON lines."""
