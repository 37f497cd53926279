"""Finds curves in what a training printed. docs/printed-logs.md states the rules."""
