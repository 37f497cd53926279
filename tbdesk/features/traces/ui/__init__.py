"""The panels for profiler traces."""
