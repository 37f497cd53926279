"""Parsers for scheduler, iteration, memory and GPU logs."""
