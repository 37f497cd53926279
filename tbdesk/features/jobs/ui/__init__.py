"""The panels for scheduler, iteration, memory and GPU logs."""
