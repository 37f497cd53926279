"""The output of `sacct --json`."""
