"""The feature for the logs of experiment trackers."""
