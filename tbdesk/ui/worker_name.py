"""Lets tests find the objects that finish work later. Each of them has a property `idle`."""

WORKER_NAME = "worker"
"""Their Qt object name. Searching a window by name is many times faster than searching it for each class."""
