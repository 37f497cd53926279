"""The filters that users type."""
