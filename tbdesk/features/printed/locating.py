"""Finds the line of a run's printed logs that belongs to a step."""

from typing import NamedTuple

import numpy as np

from tbdesk.formats.printed.extras import PrintedFile


class LinePlace(NamedTuple):
    file: PrintedFile
    offset: int
    step: int | None
    """None for the line of a failure, and for the start of a file that has no points."""


def kinds_of_line(files: list[PrintedFile]) -> list[tuple[str, ...]]:
    """Returns the tags of each kind."""
    return list({places.tags: None for file in files for places in file.places})


def place_of_failure(files: list[PrintedFile]) -> LinePlace | None:
    return next((LinePlace(file, file.failure.offset, None) for file in reversed(files) if file.failure), None)


def place_of_step(files: list[PrintedFile], step: int | None, tags: tuple[str, ...] | None) -> LinePlace:
    """Returns the line that is nearest to the step, or the last one. In a tie, the latest launch wins."""
    candidates = [(file, places) for file in reversed(files) for places in file.places if tags in (None, places.tags)]
    if not candidates:
        return LinePlace(files[-1], 0, None)
    found = []
    for file, places in candidates:
        steps = places.block.steps
        index = len(steps) - 1 if step is None else int(np.abs(steps - float(step)).argmin())
        found.append(LinePlace(file, int(places.block.values[index]), int(steps[index])))
    if step is None:
        return max((place for place in found if place.file is found[0].file), key=lambda place: place.offset)
    return min(found, key=lambda place: abs((place.step or 0) - step))
