"""Reads scalars from Parquet: one file, or a dataset with a folder for each run."""
