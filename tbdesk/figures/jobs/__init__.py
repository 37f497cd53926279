"""The charts of schedules, of their jobs' throughput, and of memory traces and GPUs."""
