"""Turns a figure into the data that resources/report/chart.js draws, within a number of bytes."""

import json
import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tbdesk.charts.board import SectionLayout
from tbdesk.charts.figure import Axis, Figure, Layer
from tbdesk.charts.limits import from_zero_if_near, right_scale, x_scale, y_scale
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.long_lines import add_detail
from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Frame, Scale, make_frame
from tbdesk.console.reporting import ReportChart
from tbdesk.model.pausing import Pausable
from tbdesk.report import curves
from tbdesk.report.chart_texts import ChartTexts
from tbdesk.report.packing import ChartPacker
from tbdesk.report.paths import PathRemover
from tbdesk.report.shapes import ShapeRecorder
from tbdesk.report.styles import LineStyles
from tbdesk.workspace.charts import ChartView, Limits

_BYTES_PER_POINT = 6
"""A first guess. If the chart turns out too large, it is made again with less detail."""
_MAX_ATTEMPTS = 5
_WIDTH, _ROWS_WIDTH, _DETAILED_WIDTH, _MIN_WIDTH = 1000, 2000, 16000, 250
_HEIGHT, _ROW_HEIGHT, _AXIS_HEIGHT, _MAX_HEIGHT = 250, 17, 40, 720
_MAX_DETAILS = 4000
_MAX_ROWS_WITH_CELLS = 300
_HOVER_SAMPLES = 300


class PackedChart(NamedTuple):
    json: str
    size: int
    """In bytes."""
    points: int
    kept_points: int
    has_bars: bool


class _ShownAxis(NamedTuple):
    axis: Axis
    first: Scale
    """The range that the chart opens with."""
    whole: Scale
    """The range that covers all of the data."""


def as_json(data: object) -> str:
    """The result can stand inside a script element, as it has no `<`."""
    return json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")


class ChartWriter:
    def __init__(
        self, figure: Figure, chart: ReportChart, layout: SectionLayout | None, styles: LineStyles, paths: PathRemover
    ) -> None:
        self._figure = figure = figure.with_typed_labels(chart.view)
        self._chart, self._styles, self._paths = chart, styles, paths
        self._texts = ChartTexts(styles, paths)
        self._x = x_scale(figure, chart.view)
        if figure.x.is_step:
            self._x = from_zero_if_near(self._x, chart.view)
        self._rows = int(figure.y.extent[1]) if figure.y.names and figure.y.extent else 0
        self._height = _height_of(figure, self._rows, layout)

    def packed(self, room: int) -> Pausable[PackedChart]:
        """The result is larger than `room` only if the chart cannot be reduced that far."""
        figure, view, x = self._figure, self._chart.view, self._x
        points = room / _BYTES_PER_POINT
        limit = curves.points_per_line([layer.size for layer in figure.layers], points)
        yield from add_detail(figure, x, min(limit // 8, _ROWS_WIDTH))
        lines = []
        for layer in figure.layers:
            lines.append(layer.plain_lines() if isinstance(layer, LineLayer) else [])
            yield
        axes = yield from self._axes(view)
        detail, last_size = 1.0, math.inf
        for _ in range(_MAX_ATTEMPTS):
            packed = yield from self._attempt(axes, lines, points * detail, detail)
            if packed.size <= room or packed.size == last_size:
                break
            last_size = packed.size
            detail *= 0.9 * room / packed.size
        return packed

    def _axes(self, view: ChartView) -> Pausable[dict[str, _ShownAxis]]:
        figure, x = self._figure, self._x
        whole_figure, whole_view = figure._replace(clip_outliers=False), replace(view, y=Limits(), typed=False)
        y, whole_y = (yield from y_scale(figure, view, x)), (yield from y_scale(whole_figure, whole_view, x))
        axes = {"x": _ShownAxis(figure.x, x, x), "y": _ShownAxis(figure.y, y, _covering(y, whole_y))}
        right = yield from right_scale(figure, view, x, y)
        whole_right = yield from right_scale(whole_figure, whole_view, x, whole_y)
        if figure.right and right and whole_right:
            axes["right"] = _ShownAxis(figure.right, right, _covering(right, whole_right))
        return axes

    def _frame(self, axes: dict[str, _ShownAxis], detail: float) -> Frame:
        width, height = _ROWS_WIDTH if self._rows else _WIDTH, self._height - _AXIS_HEIGHT
        if self._chart.is_detailed:
            width, height = _DETAILED_WIDTH, max(height, min(self._rows * _ROW_HEIGHT, _DETAILED_WIDTH))
        width = max(_MIN_WIDTH, round(width * detail))
        start, end = (0, height) if self._rows else (height, 0)
        y = axes["y"].whole._replace(start=start, end=end)
        right = axes["right"].whole._replace(start=start, end=end) if "right" in axes else None
        density = 1 if self._chart.is_detailed or detail < 0.5 else 2
        return make_frame(self._x._replace(start=0, end=width), y, density, False)._replace(right=right)

    def _attempt(
        self, axes: dict[str, _ShownAxis], lines: list[list[PlainLine]], points: float, detail: float
    ) -> Pausable[PackedChart]:
        figure, frame = self._figure, self._frame(axes, detail)
        packer = ChartPacker(self._paths.clean)
        has_cells = not self._chart.is_detailed and self._rows <= _MAX_ROWS_WITH_CELLS
        recorder = ShapeRecorder(packer, self._styles.style, figure.picker if has_cells else None)
        limit = curves.points_per_line([len(line.x) for layer_lines in lines for line in layer_lines], points)
        layers = []
        total = kept_total = 0
        for layer, layer_lines in zip(figure.layers, lines, strict=True):
            layer_frame = figure.frame_for(layer, frame)
            entry = self._entry(layer)
            if layer_lines:
                kept = [curves.kept_points(line, self._x, limit) for line in layer_lines]
                entry["lines"] = [
                    curves.packed_line(line, indices, bool(figure.index_label), packer)
                    for line, indices in zip(layer_lines, kept, strict=True)
                ]
                total += layer.size
                kept_total += sum(map(len, kept))
            else:
                entry["background"] = yield from recorder.record(layer, layer.background(layer_frame), layer_frame)
                entry["shapes"] = yield from recorder.record(layer, layer.shapes(layer_frame), layer_frame)
                if not figure.picker:
                    entry["lines"] = yield from _hover_lines(layer, layer_frame, detail, packer)
            entry["marks"] = yield from recorder.record(layer, layer.marks(layer_frame), layer_frame)
            layers.append({name: value for name, value in entry.items() if value != []})
            yield
        view, link = self._chart.view, self._chart.axis
        data = self._texts.of_figure(figure, view)
        data.update({name: self._texts.of_axis(*axis) for name, axis in axes.items()})
        data.update(
            layers=layers,
            height=self._height,
            link=None if link is None else self._styles.key(f"axis {link}"),
            holdsY=figure.clip_outliers or view.y.is_set or bool(figure.scaled_with),
            lineStyle=figure.style and figure.style._asdict(),
        )
        if figure.picker:
            data["details"] = yield from recorder.add_details(figure.picker, frame, int(_MAX_DETAILS * detail))
            if recorder.items_without_details:
                data["captions"].append("Only the largest bars show details under the pointer")
        text = as_json(data | {"packed": packer.packed()})
        return PackedChart(text, len(text.encode()), total, kept_total, bool(figure.picker and recorder.items))

    def _entry(self, layer: Layer) -> dict[str, Any]:
        entry = {
            "key": self._styles.key(layer.key) if layer.key else None,
            "label": self._texts.label(layer.label),
            "style": self._styles.style(layer.slot),
        }
        return entry | {"onRight": True} if layer in self._figure.on_right else entry


def _height_of(figure: Figure, rows: int, layout: SectionLayout | None) -> int:
    wanted = _AXIS_HEIGHT + rows * (_ROW_HEIGHT if rows > 12 else 30) if rows else _HEIGHT
    if layout is None:
        return min(wanted, _MAX_HEIGHT)
    if figure.x.ticks is not None:
        wanted = 340
    return min(max(wanted, min(layout.min_height - _AXIS_HEIGHT, _HEIGHT)), max(layout.max_height, 200), _MAX_HEIGHT)


def _covering(first: Scale, second: Scale) -> Scale:
    return first._replace(low=min(first.low, second.low), high=max(first.high, second.high))


def _hover_lines(layer: Layer, frame: Frame, detail: float, packer: ChartPacker) -> Pausable[list[dict[str, Any]]]:
    """Returns points to hover over, for a layer that draws itself in some other way than as a line."""
    samples = {}
    for x in frame.x.values(np.linspace(frame.x.start, frame.x.end, max(20, int(_HOVER_SAMPLES * detail)))).tolist():
        if (sample := layer.nearest(x, 0)) is None:
            return []
        samples[sample.x] = sample.x, sample.value, sample.drawn
        yield
    columns = np.array(sorted(samples.values())).T
    arrays = dict(zip(("x", "values", "heights"), map(packer.array, columns), strict=True))
    return [{"arrays": arrays, "hidden": True}]
