"""Finds logs, reads them in parallel, follows them, and publishes snapshots."""
