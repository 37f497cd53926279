"""The logs of the Salus scheduler."""
