"""The panels of what is no scalar."""
