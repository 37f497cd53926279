"""What `nvidia-smi --query-gpu` logs."""
