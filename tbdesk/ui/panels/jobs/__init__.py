"""The panels of scheduler logs: Jobs, Throughput and Memory."""
