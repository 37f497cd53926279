"""Logs on other machines."""
