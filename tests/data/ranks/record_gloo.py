"""Records `gloo/` with PyTorch: two ranks on this machine, of which rank 1 has a slow loader. Run it in this folder."""

import gzip
import os
import re
import tempfile
import time
from pathlib import Path

import torch
from torch import distributed, multiprocessing, nn
from torch.profiler import ProfilerActivity, profile, schedule


class Batches(torch.utils.data.Dataset):
    def __init__(self, seconds):
        self.seconds = seconds

    def __len__(self):
        return 6

    def __getitem__(self, index):
        time.sleep(self.seconds)
        return torch.randn(16, 256)


def train(rank, folder):
    torch.set_num_threads(1)
    distributed.init_process_group("gloo", init_method=f"file://{folder}/store", rank=rank, world_size=2)
    model = nn.parallel.DistributedDataParallel(nn.Linear(256, 256))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    plan = schedule(wait=1, warmup=1, active=4, repeat=1)
    with profile(activities=[ProfilerActivity.CPU], schedule=plan) as profiler:
        for batch in torch.utils.data.DataLoader(Batches(0.05 if rank else 0), None):
            optimizer.zero_grad()
            model(batch).sum().backward()
            optimizer.step()
            profiler.step()
    plain = Path(folder, f"{rank}.json")
    profiler.export_chrome_trace(str(plain))
    text = re.sub(r'"(host_name|traceName)": "[^"]*"', r'"\1": "host"', plain.read_text())
    Path(f"gloo/worker{rank}.pt.trace.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    distributed.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    Path("gloo").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        multiprocessing.spawn(train, (scratch,), 2)
