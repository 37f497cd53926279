"""The charts of a profiler trace. Their x is in milliseconds."""
