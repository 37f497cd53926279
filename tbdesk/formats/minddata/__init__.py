"""MindSpore's MindData profiling folders, from version 1.0 to 2.x."""
