"""The memory snapshots of PyTorch's allocator."""
