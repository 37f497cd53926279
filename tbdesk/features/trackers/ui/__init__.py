"""What trackers add to the window."""
