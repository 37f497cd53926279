"""Before and after: what changed between two traces, or between two runs of several ranks."""
