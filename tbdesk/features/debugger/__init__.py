"""The feature for TensorFlow debugger dumps."""
