"""A small caching allocator that records its history as PyTorch's does."""

import pickle

_LIBRARY = [
    {"filename": "??", "line": 0, "name": "c10::cuda::CUDACachingAllocator::malloc"},
    {"filename": "/env/site-packages/torch/nn/modules/linear.py", "line": 125, "name": "forward"},
]
_MAIN = {"filename": "/code/train.py", "line": 80, "name": "main"}


class Allocator:
    """Each block has a segment of its own, which is cached when the block is freed."""

    def __init__(self, device=0):
        self.device, self.entries, self.segments = device, [], []
        self.levels = [(0, 0)]
        """The allocated and the reserved bytes after each entry."""
        self._frames = {}

    def stack(self, source):
        if source is None:
            return _LIBRARY[:1]
        name, line, function = source
        frame = self._frames.setdefault(source, {"filename": f"/code/{name}", "line": line, "name": function})
        return [*_LIBRARY, frame, _MAIN]

    def record(self, action, size, source=None, **others):
        time = 1_760_000_000_000_000 + 5000 * len(self.entries)
        self.entries.append({"action": action, "size": size, "time_us": time, "frames": self.stack(source), **others})
        allocated = sum(
            s["blocks"][0]["requested_size"] for s in self.segments if s["blocks"][0]["state"] != "inactive"
        )
        self.levels.append((allocated, sum(segment["total_size"] for segment in self.segments)))

    def allocate(self, size, source):
        free = (
            s for s in self.segments if s["blocks"][0]["state"] == "inactive" and size <= s["total_size"] < 2 * size
        )
        if (segment := next(free, None)) is None:
            total, address = -(-size // 512) * 512, (1 << 46) + (len(self.entries) << 32)
            block = {"address": address, "size": total, "requested_size": 0, "state": "inactive", "frames": []}
            segment = {"device": self.device, "total_size": total, "segment_pool_id": (0, 0), "blocks": [block]}
            self.segments.append(segment)
            self.record("segment_alloc", total, source, addr=address)
        (block,) = segment["blocks"]
        block |= {"requested_size": size, "state": "active_allocated", "frames": self.stack(source)}
        self.record("alloc", size, source, addr=block["address"])
        return block

    def free(self, block):
        self.record("free_requested", block["requested_size"], addr=block["address"])
        block["state"] = "inactive"
        self.record("free_completed", block["requested_size"], addr=block["address"])

    def empty_cache(self):
        for segment in [s for s in self.segments if s["blocks"][0]["state"] == "inactive"]:
            self.segments.remove(segment)
            self.record("segment_free", segment["total_size"], addr=segment["blocks"][0]["address"])

    def snapshot(self, first_entry=0):
        return {"segments": self.segments, "device_traces": [*[[]] * self.device, self.entries[first_entry:]]}


def write_failed_training(path):
    """The batches grow until the logits no longer fit."""
    allocator = Allocator()
    allocator.allocate(3 << 30, ("train.py", 31, "build"))
    first_entry = len(allocator.entries)
    for step, megabytes in enumerate((200, 260, 230, 340, 480)):
        blocks = []
        for _ in range(6):
            blocks.append(allocator.allocate(2 * megabytes << 20, ("model.py", 58, "attention")))
            blocks.append(allocator.allocate(megabytes << 20, ("model.py", 74, "feed_forward")))
        if step == 4:
            allocator.empty_cache()
            allocator.record("oom", 8 * megabytes << 20, ("loss.py", 37, "cross_entropy"), device_free=900 << 20)
            break
        blocks.append(allocator.allocate(8 * megabytes << 20, ("loss.py", 37, "cross_entropy")))
        for block in reversed(blocks):
            allocator.free(block)
    path.write_bytes(pickle.dumps(allocator.snapshot(first_entry), 4))
    return path
