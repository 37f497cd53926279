"""The feature for what a training printed, such as slurm-123.out."""
