"""The panels for TensorFlow debugger dumps."""
