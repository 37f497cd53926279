"""Shared code for building a profile's charts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.board import Charts
from tbdesk.charts.envelopes import lighten_bands, noisy_layer, smoothing_captions
from tbdesk.charts.figure import Axis, Figure, Layer, Range, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.features.profiles.analysis.bottleneck import Diagnosis
from tbdesk.features.profiles.model import Op
from tbdesk.features.profiles.options import ProfileOptions
from tbdesk.model.pausing import Pausable, on_worker
from tbdesk.model.text import capitalised
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import ChartView

TIME = Axis("Time since the start", Unit.DURATION)


class ShownDevice(NamedTuple):
    """The device to draw, and the options to draw it with."""

    diagnosis: Diagnosis
    all_devices: Sequence[Diagnosis]
    """The devices to overlay, including this device."""
    options: ProfileOptions
    smoothing: float | None = 0
    """A weight, 0 for none, or None for automatic."""

    @property
    def caveat(self) -> str:
        """A warning about another device's bottleneck, because a device with a fast pipeline may be waiting for it."""
        slow_devices = [diagnosis for diagnosis in self.all_devices if diagnosis.verdict.op]
        if self.diagnosis.verdict.op or not slow_devices:
            return ""
        return (
            f"But on device {slow_devices[0].device.id}, {slow_devices[0].verdict.headline}."
            " Devices that train together wait for the slowest one."
        )

    def verdict_texts(self, names_device: bool) -> tuple[str, str, str]:
        """Returns the headline, the evidence and the caveat."""
        verdict = self.diagnosis.verdict
        prefix = f"Device {self.diagnosis.device.id}: " if names_device else ""
        return prefix + verdict.headline, capitalised(verdict.evidence), self.caveat

    def without_queue_options(self) -> "ShownDevice":
        """Returns a copy without the options that only the Device queue panel offers."""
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
    shown: ShownDevice,
    title: str,
    y: Axis,
    parts: Callable[[], Iterable[ProfileLine | Layer]],
    x: Axis = TIME,
    note: str = "",
) -> Charts:
    """Returns one chart by its title. `parts` is not called until the chart is drawn."""

    def make(view: ChartView) -> Pausable[Figure]:
        log_x, log_y = bool(view.log_x), bool(view.log_y)
        layers = []
        has_batches = False
        for part in parts():
            if isinstance(part, ProfileLine) and part.batches is not None:
                has_batches = True
            yield
            layers.append(_layer(part, shown, log_x, log_y) if isinstance(part, ProfileLine) else part)
            yield
        lighten_bands(layers)
        hidden = sum(layer.hidden_by_y for layer in layers if isinstance(layer, LineLayer))
        notes = [note] if note else []
        if hidden:
            notes.append(f"{hidden:,} values ≤ 0 not shown")
        if all(isinstance(layer, LineLayer) and not layer.size for layer in layers):
            notes.append("Too few samples to draw")
        if shown.options.stride > 1:
            notes.append(f"Only one point in {shown.options.stride:,} is drawn")
        return Figure(
            title,
            x._replace(log=log_x, extent=_time_extent(shown) if x is TIME else None),
            y._replace(log=log_y, from_zero=True),
            tuple(layers),
            bool(view.clip_outliers),
            tuple(notes),
            captions=smoothing_captions(shown.smoothing, layers),
            has_legend=True,
            index_label="Batch" if has_batches else "",
            style=shown.options.style,
        )

    return {title: lambda view: on_worker(make(view))}


def _layer(line: ProfileLine, shown: ShownDevice, log_x: bool, log_y: bool) -> LineLayer:
    x, y = line.x, line.y.astype(np.float64, copy=False)
    batches = np.broadcast_to(np.int64(0), len(x)) if line.batches is None else line.batches
    points = Points(x, y, None, batches, all_finite=True).at(slice(None, None, shown.options.stride))
    missing = np.isnan(points.values)  # Here NaN means that the file lacks a line, not that a value is invalid.
    if missing.any():
        points = points.at(~missing)
    return noisy_layer((line.key or line.label, line.label, line.slot), [points], shown.smoothing, (log_x, log_y))


def numbered(lines: Iterable[tuple[str, Floats, NDArray[Any]]]) -> Iterator[ProfileLine]:
    """Gives the lines consecutive colours."""
    return (ProfileLine(label, slot, x, y) for slot, (label, x, y) in enumerate(lines))


def _time_extent(shown: ShownDevice) -> Range:
    diagnoses = shown.all_devices if shown.options.overlaid else [shown.diagnosis]
    timelines = [diagnosis.timeline for diagnosis in diagnoses]
    all_times = [times for timeline in timelines for times in (timeline.samples, timeline.batches)]
    return 0, max(float(times[-1]) for times in all_times if times is not None)
