"""What the user chose, apart from what was logged."""
