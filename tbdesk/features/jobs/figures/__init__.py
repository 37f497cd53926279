"""Charts of scheduler, iteration, memory and GPU logs, without Qt."""
