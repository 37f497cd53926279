"""Records `recorded/` with PyTorch: a trace, and what `key_averages()` says of it. Run it in this folder."""

import gzip
import json
import re
from pathlib import Path

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile, schedule

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 14 * 14, 4))
optimizer = torch.optim.Adam(model.parameters())
data = torch.utils.data.TensorDataset(torch.randn(32, 3, 16, 16), torch.randint(4, (32,)))
plan = schedule(wait=0, warmup=1, active=2, repeat=1)
with profile(activities=[ProfilerActivity.CPU], schedule=plan, record_shapes=True, profile_memory=True) as profiler:
    for images, labels in torch.utils.data.DataLoader(data, 8):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        profiler.step()
Path("recorded").mkdir(exist_ok=True)
profiler.export_chrome_trace("plain.json")
text = re.sub(r'"host_name": "[^"]*"', '"host_name": "host"', Path("plain.json").read_text())
Path("plain.json").unlink()
Path("recorded/worker.pt.trace.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
averages = {one.key: round(one.self_cpu_time_total, 3) for one in profiler.key_averages()}
Path("recorded/key_averages.json").write_text(json.dumps(averages, indent=0))
