"""The flags and messages that commands share."""
