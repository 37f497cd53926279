"""Logic about runs that several features share: restarts, groups, selection and tables."""
