"""Calculations on scheduler, iteration, memory and GPU logs."""
