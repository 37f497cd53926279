"""What the profile's charts have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.board import Charts
from tbdesk.charts.figure import Axis, Figure, Layer, Range, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.features.profiles.analysis.bottleneck import Diagnosis
from tbdesk.features.profiles.model import Op
from tbdesk.features.profiles.options import ProfileOptions
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats
from tbdesk.series.smoothing import smoothed
from tbdesk.workspace.charts import ChartView

TIME = Axis("Time since the start", Unit.DURATION)


class ShownDevice(NamedTuple):
    diagnosis: Diagnosis
    all_devices: Sequence[Diagnosis]
    """To overlay, this one included."""
    options: ProfileOptions
    smoothing: float = 0

    @property
    def caveat(self) -> str:
        """A device whose own pipeline keeps up may be waiting for one whose pipeline does not."""
        starved = [one for one in self.all_devices if one.verdict.op]
        if self.diagnosis.verdict.op or not starved:
            return ""
        return (
            f"But on device {starved[0].device.id}, {starved[0].verdict.headline}."
            " Devices that train together wait for the slowest."
        )

    def alone(self) -> "ShownDevice":
        """Without what only the Device queue panel offers."""
        return self._replace(options=replace(self.options, by_batch=False, overlaid=False))


class ProfileLine(NamedTuple):
    label: str
    slot: int
    x: Floats
    y: NDArray[Any]
    key: str = ""
    batches: NDArray[np.int64] | None = None


def op_key(op: Op) -> str:
    return f"op {op.position}"


def chart(
    subject: ShownDevice,
    title: str,
    y: Axis,
    parts: Callable[[], Iterable[ProfileLine | Layer]],
    x: Axis = TIME,
    note: str = "",
) -> Charts:
    """`parts` is not called until the chart is drawn."""

    def make(view: ChartView) -> Pausable[Figure]:
        log_x, log_y, layers, has_batches = bool(view.log_x), bool(view.log_y), [], False
        for part in parts():
            has_batches |= isinstance(part, ProfileLine) and part.batches is not None
            yield
            layers.append(_layer(part, subject, log_x, log_y) if isinstance(part, ProfileLine) else part)
            yield
        hidden = sum(layer.hidden_by_y for layer in layers if isinstance(layer, LineLayer))
        notes = [note, f"{hidden:,} values ≤ 0 not shown" * bool(hidden)]
        notes.append("Too few samples to draw" * all(isinstance(one, LineLayer) and not one.size for one in layers))
        notes.append(f"Only one point in {subject.options.stride:,} is drawn" * (subject.options.stride > 1))
        return Figure(
            title,
            x._replace(log=log_x, extent=_time_extent(subject) if x is TIME else None),
            y._replace(log=log_y, from_zero=True),
            tuple(layers),
            bool(view.clip_outliers),
            tuple(filter(None, notes)),
            has_legend=True,
            index_label="Batch" if has_batches else "",
            style=subject.options.style,
        )

    return {title: make}


def _layer(line: ProfileLine, subject: ShownDevice, log_x: bool, log_y: bool) -> LineLayer:
    x, y = line.x, line.y.astype(np.float64, copy=False)
    batches = np.broadcast_to(np.int64(0), len(x)) if line.batches is None else line.batches
    points = Points(x, y, None, batches, all_finite=True).at(slice(None, None, subject.options.stride))
    if (missing := np.isnan(points.values)).any():  # A line that the file lacks, not a value that went wrong.
        points = points.at(~missing)
    if subject.smoothing:
        points = points._replace(smoothed=smoothed(points.values, subject.smoothing))
    return LineLayer(line.key or line.label, line.label, line.slot, [points], log_x=log_x, log_y=log_y)


def numbered(lines: Iterable[tuple[str, Floats, NDArray[Any]]]) -> Iterator[ProfileLine]:
    return (ProfileLine(label, slot, x, y) for slot, (label, x, y) in enumerate(lines))


def _time_extent(subject: ShownDevice) -> Range:
    timelines = [one.timeline for one in (subject.all_devices if subject.options.overlaid else [subject.diagnosis])]
    return 0, max(float(times[-1]) for one in timelines for times in (one.samples, one.batches) if times is not None)
