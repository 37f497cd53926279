"""Runs without their points. They are small enough to send, and hold all that naming and joining runs needs."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

from tbdesk.expressions.formulas import ParsedFormulas
from tbdesk.model.run import Kind, PointBlock, Run, RunPart, Segment
from tbdesk.runs.derived.formulas import FormulaInputs, with_formulas

ClaimParts = Mapping[str, RunPart | None]


class LogChanged(Exception):
    """A log no longer has the points that its outline lists. The argument is its path."""


class SeriesOrigin(NamedTuple):
    """Where a worker finds a series again. In a run, it may have been given another tag."""

    claim: int
    part: str
    segment: int
    tag: str


class SeriesOutline(NamedTuple):
    """Stands in for a PointBlock."""

    kind: Kind
    size: int
    non_finite: int
    step_range: tuple[int, int]
    is_timings: bool
    origin: SeriesOrigin


class FormulaOutline(NamedTuple):
    """Stands in for the PointBlock of a formula, and has all that a worker needs to compute it again."""

    kind: Kind
    size: int
    parsed: ParsedFormulas
    inputs: FormulaInputs
    is_timings: bool = False


def with_formula_outlines(run: Run, outcomes: Mapping[str, str], outlines: Sequence[dict[str, Any]]) -> Run:
    """`outlines` has the formulas of each segment. The result can be pickled, as the run can."""
    extended = copy.copy(run)
    extended.segments = tuple(
        segment._replace(
            scalars={**segment.scalars, **added},
            series={**segment.series, **{(tag, Kind.SCALAR): outline for tag, outline in added.items()}},
        )
        for segment, added in zip(run.segments, outlines, strict=True)
    )
    extended.scalar_tags, extended.formulas = run.scalar_tags.union(*outlines), outcomes
    return extended


def outlined(claim: int, parts: ClaimParts) -> ClaimParts:
    return {name: part and _outlined_part(claim, name, part) for name, part in parts.items()}


def claims_of(run: Run) -> set[int]:
    """A run needs all its claims whichever tags are wanted, since restarts are found from all tags."""
    return {outline.origin.claim for segment in run.segments for outline in _logged_outlines(segment).values()}


def _logged_outlines(segment: Segment) -> dict[str, SeriesOutline]:
    outlines = cast(Mapping[str, object], segment.scalars)
    return {tag: outline for tag, outline in outlines.items() if isinstance(outline, SeriesOutline)}


def with_points(run: Run, parts: Mapping[int, ClaimParts]) -> Run:
    """Returns the run's scalars. A log may have grown since it was outlined. Raises LogChanged."""
    segments = []
    for segment in run.segments:
        scalars = {tag: _block(segment, outline, parts) for tag, outline in _logged_outlines(segment).items()}
        series = {(tag, Kind.SCALAR): block for tag, block in scalars.items()}
        segments.append(segment._replace(series=series, scalars=scalars))
    restored = Run(run.key, run.name, run.label, segments)
    outlines: list[object] = [outline for segment in run.segments for outline in segment.scalars.values()]
    formula = next((outline for outline in outlines if isinstance(outline, FormulaOutline)), None)
    return with_formulas(restored, formula.parsed, formula.inputs)[0] if formula else restored


def _block(segment: Segment, outline: SeriesOutline, parts: Mapping[int, ClaimParts]) -> PointBlock:
    origin = outline.origin
    part = parts[origin.claim].get(origin.part)
    block = part.segments[origin.segment].scalars.get(origin.tag) if part and part.segments[origin.segment :] else None
    if block is None or block.size < outline.size or block.step_range[0] != outline.step_range[0]:
        raise LogChanged(segment.path)
    return block


def _outlined_part(claim: int, name: str, part: RunPart) -> RunPart:
    segments = []
    for number, segment in enumerate(part.segments):
        series: dict[tuple[str, Kind], Any] = {}
        for (tag, kind), block in segment.series.items():
            origin = SeriesOrigin(claim, name, number, tag)
            step_range = block.step_range if kind is Kind.SCALAR else (0, 0)
            series[tag, kind] = SeriesOutline(kind, block.size, block.non_finite, step_range, block.is_timings, origin)
        scalars = {tag: series[tag, Kind.SCALAR] for tag in segment.scalars}
        segments.append(segment._replace(series=series, scalars=scalars))
    return part._replace(segments=tuple(segments), extras=())
