"""The charts of what is no scalar."""
