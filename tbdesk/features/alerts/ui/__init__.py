"""The Alerts panel, and desktop notifications."""
