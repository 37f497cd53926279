"""Builds a run's segments from plain lists of values, for readers of small files."""

import math
from array import array
from collections.abc import Mapping, Sequence

from tbdesk.model.run import Kind, PointBlock, Segment


def segments_of_series(path: str, series: Mapping[str, Sequence[float]]) -> tuple[Segment, ...]:
    """The steps count each tag's values from 0, and there are no wall times. Raises TypeError for a non-number."""
    scalars = {tag: _block(values) for tag, values in series.items() if values}
    if not scalars:
        return ()
    segment = Segment(
        path,
        purge_step=None,
        purge_time=0.0,
        first_time=math.inf,
        last_time=-math.inf,
        series={(tag, Kind.SCALAR): block for tag, block in scalars.items()},
        scalars=scalars,
        points=sum(block.size for block in scalars.values()),
        non_finite=sum(block.non_finite for block in scalars.values()),
        hparams={},
    )
    return (segment,)


def _block(values: Sequence[float]) -> PointBlock:
    size = len(values)
    columns = array("q", range(size)), array("d", [math.nan] * size), array("d", values)
    non_finite = sum(not math.isfinite(value) for value in values)
    return PointBlock(Kind.SCALAR, size, non_finite, b"".join(column.tobytes() for column in columns))
