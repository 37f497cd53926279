"""What a profiler trace comes to."""
