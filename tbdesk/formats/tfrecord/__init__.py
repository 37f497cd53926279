"""TFRecord files: framing, checksums, following, and recovery from damage."""
