"""What a chart shows, as plain data. This package does not need Qt."""
