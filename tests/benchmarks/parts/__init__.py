"""The parts of the benchmark. Each is a function that measures and reports."""
