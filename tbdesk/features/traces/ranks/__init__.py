"""The ranks of a distributed run, side by side."""
