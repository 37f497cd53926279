"""Event files, of TensorBoard and of MindSpore."""
