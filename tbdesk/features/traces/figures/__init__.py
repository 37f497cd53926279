"""Charts of profiler traces, without Qt."""
