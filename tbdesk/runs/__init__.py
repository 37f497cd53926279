"""What several features work out about runs: restarts, groups, selection and tables."""
