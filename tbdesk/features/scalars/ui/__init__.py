"""The Scalars panel."""
