"""The filters, conditions and formulas that users type."""
