"""The Graphs panel, and the painting of graphs."""
