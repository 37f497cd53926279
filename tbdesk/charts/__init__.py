"""What a chart shows, as plain data. It needs no Qt."""
