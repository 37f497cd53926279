"""What is computed from vectors and labels. Nothing here needs Qt."""
