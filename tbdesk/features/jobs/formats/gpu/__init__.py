"""The logs of nvidia-smi."""
