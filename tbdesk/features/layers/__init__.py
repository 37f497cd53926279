"""One heat map for a family of tags, such as the gradient norm of every layer."""
