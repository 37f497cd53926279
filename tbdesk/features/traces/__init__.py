"""The feature for profiler traces."""
