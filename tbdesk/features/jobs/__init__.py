"""The feature for scheduler, iteration, memory and GPU logs."""
