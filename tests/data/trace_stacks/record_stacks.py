"""Records a trace with PyTorch: one step with its Python calls. Run it in this folder."""

import gzip
import re
from pathlib import Path

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile


def attention(scores):
    return scores.softmax(-1)


def train_step(model, batch):
    attention(model(batch)).square().sum().backward()


network, inputs = nn.Sequential(nn.Linear(64, 64), nn.ReLU()), torch.ones(32, 64)
train_step(network, inputs)
with profile(activities=[ProfilerActivity.CPU], with_stack=True) as profiler:
    train_step(network, inputs)
profiler.export_chrome_trace("plain.json")
text = re.sub(r'"host_name": "[^"]*"', '"host_name": "host"', Path("plain.json").read_text())
Path("plain.json").unlink()
Path("worker.pt.trace.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
