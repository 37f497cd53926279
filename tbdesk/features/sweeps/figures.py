"""Parallel coordinates and a scatter plot of hyperparameters."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Axis, ColourBar, Figure, Layer, Pick, Range
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.palette import ALARM, DARK_GREY, PALE, heat_slot
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Boxes, LineLabels, Markers, Polyline, Shape, Symbol
from tbdesk.features.sweeps.axis_mapping import AxisMapping, cell_label, mapping_of
from tbdesk.features.sweeps.importance.figure import IMPORTANCE, MAX_BARS, importance_figure
from tbdesk.features.sweeps.importance.ranking import Ranking
from tbdesk.features.sweeps.model import Dimension, Sweep
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import ChartView

PARALLEL = "Parallel coordinates"
_EXTENT = (-0.04, 1.04)
_MAX_PICK_DISTANCE = 12
_FAN_WIDTH = 0.06
_MIN_ROW_HEIGHT = 200
_HEIGHT_AROUND_BARS, _BAR_HEIGHT = 145, 16
_COLOUR_BAR_STOPS = 9

Brushes = Mapping[str, Range]
"""Maps a dimension's id to the selected range of its axis."""


class _TrialLayer(LineLayer):
    def __init__(self, key: str, slot: int, x: Floats, y: Floats) -> None:
        super().__init__(key, "", slot, [])
        self._x, self._y = x, y

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        x, y = frame.x.pixels_within(self._x), frame.y.pixels_within(self._y)
        if len(x) > 1:
            yield Polyline(x, y, np.arange(len(x)) < len(x) - 1, self.slot, faint=False)
        elif self.slot != ALARM:
            yield Markers(x, y, Symbol.DOT, self.slot)

    def marks(self, frame: Frame) -> Iterator[Shape]:
        if self.slot == ALARM:
            x, y = frame.x.pixels_within(self._x[-1:]), frame.y.pixels_within(self._y[-1:])
            yield Markers(x, y, Symbol.NAN, self.slot)


class _AxesLayer(LineLayer):
    def __init__(self, axes: Sequence[tuple[AxisMapping, Range | None]]) -> None:
        super().__init__("", "", DARK_GREY, [])
        self._axes = axes

    def marks(self, frame: Frame) -> Iterator[Shape]:
        for index, (mapping, brush) in enumerate(self._axes):
            x = np.full(2, frame.x.pixel(index))
            shares, texts = zip(*(mapping.ticks or [(0, "")]), strict=True)
            yield Polyline(x, frame.y.pixels(np.array([0.0, 1.0])), np.array([True, False]), self.slot, faint=False)
            width = (frame.x.pixel(1) - frame.x.pixel(0)) * (0.85 if index else 0.55)
            yield LineLabels(x[0], frame.y.pixels(np.array(shares)), texts, width)
            if brush:
                bottom, top = frame.y.pixels(np.array(brush)).reshape(2, 1)
                yield Boxes(x[:1] - 4, top, x[:1] + 4, bottom, None)


class _TrialPicker:
    def __init__(self, sweep: Sweep, facts: Sequence[Dimension], x: Floats, y: Floats) -> None:
        """`x` and `y` have a row for each trial."""
        self._trials, self._facts, self._x, self._y = sweep.trials, facts, x, y

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        if not self._x.size:
            return None
        xs, ys = frame.x.pixels(self._x), frame.y.pixels(self._y)
        if xs.shape[1] > 1:
            left = min(max(int(xs[0].searchsorted(x)) - 1, 0), xs.shape[1] - 2)
            fraction = np.clip((x - xs[0, left]) / (xs[0, left + 1] - xs[0, left] or 1), 0, 1)
            xs = xs[:, left] * (1 - fraction) + xs[:, left + 1] * fraction
            ys = ys[:, left] * (1 - fraction) + ys[:, left + 1] * fraction
        penalties = [0 if trial.is_ticked else 3 for trial in self._trials]
        distances = np.hypot(xs - x, ys - y).ravel() + penalties
        row = int(distances.argmin())
        if distances[row] > _MAX_PICK_DISTANCE:
            return None
        facts = [(dimension.title, cell_label(dimension.values[row], 6)) for dimension in self._facts]
        trial = self._trials[row]
        warning = [("Diverged", trial.divergence[:200])] if trial.divergence else []
        return Pick(trial.line_key, trial.label, facts[-1:] + warning + facts[:-1])

    def outline(self, frame: Frame, key: str) -> Shape | None:
        return None


def scatter_title(sweep: Sweep) -> str:
    return f"{sweep.result.title} against {sweep.x.title}" if sweep.result and sweep.x else ""


def sweep_board(sweep: Sweep, brushes: Brushes, ranking: Ranking | None, height: int = 1200) -> Board:
    """`ranking` is None while it is being worked out. The two rows of charts share `height`."""
    if not sweep.x:
        return Board(empty_message="The listed runs do not differ in any hyperparameter.")
    row_height = max(_MIN_ROW_HEIGHT, height // 2)
    sections = []
    if sweep.result:
        charts: Charts = {
            IMPORTANCE: partial(_importance, ranking),
            scatter_title(sweep): partial(_scatter, sweep, sweep.x, sweep.result),
        }
        top_height = max(row_height, _HEIGHT_AROUND_BARS + _BAR_HEIGHT * min(len(sweep.offered) - 1, MAX_BARS))
        sections.append(Section("Effects", charts, SectionLayout(2, top_height, top_height), axis=None))
    if sweep.axes:
        charts = {PARALLEL: partial(_parallel, sweep, brushes)}
        sections.append(Section("Runs", charts, SectionLayout(1, _MIN_ROW_HEIGHT, row_height if sections else height)))
    return Board(sections, "No axes are shown. Choose some in the Axes menu.")


def importance_board(ranking: Ranking) -> Board:
    return Board([Section("", {IMPORTANCE: partial(_importance, ranking)})])


def _importance(ranking: Ranking | None, view: ChartView) -> Pausable[Figure]:
    yield
    return importance_figure(ranking)


def brushes_of(sweep: Sweep, title: str, box: Box) -> dict[str, Range]:
    """Returns the ranges that a box selects. `box` is in the coordinates of the chart with this title.

    A box between two parallel axes counts for the nearer one, as an axis is hard to hit with the keyboard's pointer.
    """
    heights = min(box.top, box.bottom), max(box.top, box.bottom)
    if title == PARALLEL:
        covered = [index for index in range(len(sweep.axes)) if box.left <= index <= box.right]
        nearest = min(range(len(sweep.axes)), key=lambda index: abs(index - (box.left + box.right) / 2), default=None)
        return {} if nearest is None else {sweep.axes[index].id: heights for index in covered or [nearest]}
    return {sweep.x.id: (box.left, box.right), sweep.result.id: heights} if sweep.x and sweep.result else {}


def brushed_keys(sweep: Sweep, brushes: Brushes) -> set[str]:
    inside: NDArray[np.bool_] = np.ones(len(sweep.trials), np.bool_)
    for dimension in sweep.offered:
        if brush := brushes.get(dimension.id):
            shares = mapping_of(dimension).shares
            inside &= (brush[0] <= shares) & (shares <= brush[1])
    return {trial.key for trial, is_inside in zip(sweep.trials, inside, strict=True) if is_inside}


def _parallel(sweep: Sweep, brushes: Brushes, view: ChartView) -> Pausable[Figure]:
    mappings = []
    for dimension in sweep.axes:
        mappings.append(mapping_of(dimension))
        yield
    y = np.stack([mapping.shares for mapping in mappings], axis=1)
    if sweep.result:  # Runs with the same value would hide each other, so spread them slightly by their result.
        is_shared = [len(set(mapping.shares.tolist())) <= min(10, len(y) // 3) for mapping in mappings]
        y = y + np.outer(np.nan_to_num(mapping_of(sweep.result).heat - 0.5) * _FAN_WIDTH, is_shared)
    x = np.broadcast_to(np.arange(len(mappings), dtype=float), y.shape)
    titles = tuple((index, mapping.title) for index, mapping in enumerate(mappings))
    x_axis = Axis("", extent=(-0.5, len(mappings) - 0.55), ticks=titles)
    y_axis = Axis("", extent=_EXTENT, ticks=())
    figure = yield from _figure(sweep, PARALLEL, (x_axis, y_axis), x, y)
    axes = _AxesLayer([(mapping, brushes.get(axis.id)) for axis, mapping in zip(sweep.axes, mappings, strict=True)])
    return figure._replace(layers=(*figure.layers, axes))


def _scatter(sweep: Sweep, x: Dimension, y: Dimension, view: ChartView) -> Pausable[Figure]:
    x_mapping, y_mapping = mapping_of(x), mapping_of(y)
    margin = 0.04 if len(x_mapping.ticks) > 4 else 0.25
    axes = (
        Axis(x_mapping.title, extent=(-margin, 1 + margin), ticks=tuple(x_mapping.ticks), value_scale=x_mapping.scale),
        Axis(y_mapping.title, extent=_EXTENT, ticks=tuple(y_mapping.ticks), value_scale=y_mapping.scale),
    )
    figure = yield from _figure(sweep, scatter_title(sweep), axes, x_mapping.shares[:, None], y_mapping.shares[:, None])
    return figure._replace(colour_bar=_colour_bar(y_mapping))


def _colour_bar(result: AxisMapping) -> ColourBar | None:
    """The colour and the y axis both show the result, so the bar is level with the axis."""
    if not result.number_ticks:
        return None
    start = result.numbers_start
    return ColourBar(
        result.title,
        tuple(map(heat_slot, np.linspace(0, 1, _COLOUR_BAR_STOPS).tolist())),
        tuple(((share - start) / (1 - start), text) for share, text in result.number_ticks),
        (start, 1),
    )


def _figure(sweep: Sweep, title: str, axes: tuple[Axis, Axis], x: Floats, y: Floats) -> Pausable[Figure]:
    heat = mapping_of(sweep.result).heat if sweep.result else np.zeros(len(x))
    layers: list[Layer] = []
    for row in np.argsort([trial.is_ticked for trial in sweep.trials], kind="stable").tolist():
        trial = sweep.trials[row]
        slot = ALARM if trial.divergence else heat_slot(heat[row])
        layers.append(_TrialLayer(trial.line_key, slot if trial.is_ticked else PALE, x[row], y[row]))
        yield
    captions = []
    if sweep.result and title == PARALLEL:
        captions.append(f"Colour shows {sweep.result.title}: purple is low, orange is high")
    if not all(trial.is_ticked for trial in sweep.trials):
        captions.append("Runs that are not selected are faint grey")
    dimensions = {dimension.id: dimension for dimension in sweep.axes}
    if sweep.result:
        dimensions[sweep.result.id] = sweep.result
    picker = _TrialPicker(sweep, list(dimensions.values()), x, y)
    diverged = sum(1 for trial in sweep.trials if trial.divergence and trial.is_ticked)
    notes = (f"Red, with a cross: {counted(diverged, 'run')} that ended in NaN or infinity",) if diverged else ()
    return Figure(title, *axes, tuple(layers), notes=notes, captions=tuple(captions), picker=picker, legend=())
