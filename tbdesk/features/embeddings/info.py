"""What `tbdesk info` prints about embeddings."""

from typing import Any

from tbdesk.features.embeddings.model import embeddings_in
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted, printable


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    shapes = {embedding.name: embedding.shape for embedding in embeddings_in(snapshot)}
    return {"embeddings": {name: {"points": shape[0], "dimensions": shape[1]} for name, shape in shapes.items()}}


def as_text(snapshot: Snapshot) -> list[list[str]]:
    lines = []
    for embedding in embeddings_in(snapshot):
        (points, dimensions), steps = embedding.shape, embedding.steps
        line = f"Embedding {embedding.name}: {counted(points, 'point')} of {counted(dimensions, 'dimension')}"
        if len(steps) > 1:
            line += f", at {len(steps):,} steps from {steps[0].step:,} to {steps[-1].step:,}"
        lines.append(printable(line))
    return [lines]
