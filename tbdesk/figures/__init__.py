"""What a chart shows, as plain data that any painter can draw and any test can check."""
