"""Finds the meshes that a run logged at a step. Only `calls_at` is for the GUI thread too."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tbdesk.charts.camera import SceneBounds, SceneSpace
from tbdesk.formats.events.meshes import MeshBatch, MeshCall, calls_in
from tbdesk.model.media import MediaPoint
from tbdesk.model.meshes import Mesh
from tbdesk.model.problem import Problem
from tbdesk.model.text import capitalised, counted
from tbdesk.runs.tracks import Track

MAX_CALLS = 64
_MAX_PROBLEMS = 20
_EMPTY = Mesh(np.empty((0, 3), np.float32), np.empty((0, 3), np.int32))


class StepCalls(NamedTuple):
    """The latest calls of the writer at one step."""

    step: int
    calls: list[MeshCall]
    has_earlier: bool


class MeshFacts(NamedTuple):
    """All that a chart needs to know about its mesh, except for the mesh."""

    step: int
    samples: int
    subtitle: str
    notes: tuple[str, ...]
    problems: tuple[Problem, ...]
    is_complete: bool
    """No tensor is missing from the step's last call."""
    bounds: SceneBounds | None
    """None if there is nothing to draw."""


def calls_at(track: Track, cursor: int | None) -> StepCalls:
    rows = track.rows_at(cursor)
    calls = calls_in(track.last_points(rows, MAX_CALLS + 1))
    return StepCalls(track.shown_step(cursor), calls[-MAX_CALLS:], len(calls) > MAX_CALLS)


def read_sample(logged: StepCalls, sample: int) -> tuple[Mesh, MeshFacts]:
    """The samples of a step are those of all its calls. If there are too few, the last is read."""
    mesh, count, is_complete = _EMPTY, 0, True
    faults: list[str] = []
    notes: list[str] = []
    problems: list[Problem] = []
    for batch in map(MeshBatch, logged.calls):
        if not len(batch):
            faults += batch.faults
        elif count <= sample:
            mesh, notes = batch.mesh(min(sample - count, len(batch) - 1)), batch.faults + batch.notes
        count += len(batch)
        is_complete = not batch.missing
        problems += batch.problems
    if logged.has_earlier:
        notes.append(f"only the last {MAX_CALLS} of the batches at this step are read")
    parts = [f"Step {logged.step:,}"]
    if count > 1:
        parts.append(f"sample {min(sample + 1, count):,} of {count:,}")
    if len(mesh.faces):
        parts += [counted(len(mesh.vertices), "vertex", "vertices"), counted(len(mesh.faces), "face")]
    elif count:
        parts.append(counted(len(mesh.vertices), "point"))
    bounds = SceneBounds.around(mesh.vertices, SceneSpace.SOLID) if len(mesh.vertices) else None
    sentences = tuple(f"{capitalised(note)}." for note in [*faults[:2], *notes])
    listed = tuple(problems[:_MAX_PROBLEMS])
    return mesh, MeshFacts(logged.step, count, " · ".join(parts), sentences, listed, is_complete, bounds)


def all_samples(track: Track, problems: list[Problem]) -> Iterator[tuple[MediaPoint, int, Mesh]]:
    """Yields each mesh with its point and its number. Numbers start from 0 at each step."""
    step, number = None, 0
    for batch in map(MeshBatch, calls_in(track.points())):
        problems += batch.problems
        if batch.point.step != step:
            step, number = batch.point.step, 0
        for sample in range(len(batch)):
            yield batch.point, number, batch.mesh(sample)
            number += 1


def common_bounds(meshes: Iterable[MeshFacts]) -> SceneBounds | None:
    """Returns bounds around several meshes, so that they are drawn in the same place and at the same scale."""
    if not (all_bounds := [facts.bounds for facts in meshes if facts.bounds]):
        return None
    low, high = np.min([one.low for one in all_bounds], 0), np.max([one.high for one in all_bounds], 0)
    radius = max(np.linalg.norm(np.add(one.low, one.high) - low - high) / 2 + one.radius for one in all_bounds)
    return SceneBounds(SceneSpace.SOLID, tuple(low.tolist()), tuple(high.tolist()), float(radius))
