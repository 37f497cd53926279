"""DataFrames of meshes."""

from collections.abc import Sequence

import pandas as pd

from tbdesk.features.meshes.samples import all_samples, calls_at, read_sample
from tbdesk.model.problem import Problem
from tbdesk.runs.tracks import Track


def meshes_frame(chosen: Sequence[tuple[str, Track]], problems: list[Problem]) -> pd.DataFrame:
    rows = [
        (run, track.name, point.step, point.wall_time, number, mesh.vertices, mesh.faces, mesh.colours)
        for run, track in chosen
        for point, number, mesh in all_samples(track, problems)
    ]
    return pd.DataFrame(rows, columns=["run", "tag", "step", "wall_time", "sample", "vertices", "faces", "colours"])


def vertices_frame(chosen: Sequence[tuple[str, Track]], cursor: int | None, sample: int) -> pd.DataFrame:
    """Returns a row for each vertex of the meshes that the panel shows."""
    frames = []
    for run, track in chosen:
        mesh, facts = read_sample(calls_at(track, cursor), sample)
        columns: dict[str, object] = {"run": run, "tag": track.name, "step": facts.step}
        columns["sample"] = min(sample, facts.samples - 1)
        columns |= zip("xyz", mesh.vertices.T, strict=True)
        if mesh.colours is not None:
            columns |= zip(("red", "green", "blue"), mesh.colours.T, strict=True)
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)
