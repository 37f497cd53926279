"""Lists and reads local, remote and archived files, and replaces files safely."""
