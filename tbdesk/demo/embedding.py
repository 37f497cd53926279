"""Writes embeddings for the demo, in the projector's format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def write_embedding(run: Path, tag: str, steps: Mapping[int, NDArray[Any]], labels: Mapping[str, list[str]]) -> None:
    folder = run / tag
    folder.mkdir(exist_ok=True)
    rows = [list(labels), *zip(*labels.values(), strict=True)]
    (folder / "metadata.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    entries = []
    for step, vectors in steps.items():
        vectors.astype("<f4").tofile(folder / f"{step}.bytes")
        entries.append(
            f'embeddings {{ tensor_name: "{tag}:{step:05d}" tensor_path: "{tag}/{step}.bytes" '
            f'tensor_shape: {list(np.shape(vectors))} metadata_path: "{tag}/metadata.tsv" }}\n'
        )
    (run / "projector_config.pbtxt").write_text("".join(entries), "utf-8")
