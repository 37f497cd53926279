"""Tables of jobs: Slurm's sacct, the Standard Workload Format, and CSV."""
