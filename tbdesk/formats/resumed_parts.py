"""Puts the launches of a tracker's resumed run in order, and gives them steps that follow one another."""

from collections.abc import Sequence
from operator import attrgetter

from tbdesk.model.problem import Note
from tbdesk.model.run import Kind, RunPart, Segment
from tbdesk.model.tracking import RunState, TrackedRun
from tbdesk.series.shifted_chunk import ShiftedChunk


def in_launch_order(parts: Sequence[RunPart], notes: list[Note]) -> list[RunPart]:
    """Parts that come from no tracker stay first. Adds to `notes`."""
    result = [part for part in parts if not part.tracked]
    next_step, last_time = 0, float("-inf")
    for part in sorted((part for part in parts if part.tracked), key=_start_time):
        # Launches that overlap in time are the ranks of one job.
        if part.continues_steps and next_step > 0 and _start_time(part) >= last_time:
            part = part._replace(segments=tuple(_shifted(segment, next_step) for segment in part.segments))
            message = f"it resumes a run but counts its steps from 0 again, so they are shown from {next_step:,} on"
            notes.append(Note(part.segments[0].path, message))
        blocks = [block for segment in part.segments for block in segment.series.values()]
        next_step = max((block.step_range[1] + 1 for block in blocks if block.kind is not Kind.TEXT), default=next_step)
        last_time = max([last_time, *(segment.last_time for segment in part.segments)])
        result.append(part)
    return result


def latest_launch(launches: Sequence[TrackedRun]) -> TrackedRun | None:
    """A launch that has saved nothing adds only that the run is running again."""
    latest = max(launches, key=attrgetter("start_time"), default=None)
    is_starting = any(launch.state is RunState.RUNNING and not launch.start_time for launch in launches)
    return latest._replace(state=RunState.RUNNING) if latest and is_starting else latest


def _start_time(part: RunPart) -> float:
    """A launch that has not saved its start yet is taken as the latest."""
    return (part.tracked and part.tracked.start_time) or float("inf")


def _shifted(segment: Segment, shift: int) -> Segment:
    series = {
        key: block._replace(chunks=[ShiftedChunk(chunk, shift) for chunk in block.chunks])
        for key, block in segment.series.items()
    }
    return segment._replace(series=series, scalars={tag: series[tag, Kind.SCALAR] for tag in segment.scalars})
