"""The dumps of TensorFlow's debugger, tfdbg2."""
