"""A dump's timeline. Each tensor is a mark, and each host has one row for its eager ops and one for its graphs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.bars import RowLayer, boxes, row_height
from tbdesk.charts.board import Board, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Pick, Unit
from tbdesk.charts.numbers import duration_text
from tbdesk.charts.palette import ALARM, PALE
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Shape
from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.model import TensorValue
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import ChartView

TITLE = "Timeline"
_KINDS = (("Health unknown", PALE, 0.5), ("Finite", 4, 0.5), ("NaN or ∞", ALARM, 0.86))
"""Each has a label, a colour slot and a share of the row's height. Bad tensors are taller, so colour is not needed."""
_UNKNOWN, _FINITE, _BAD = range(len(_KINDS))
# In pixels.
_PICK_DISTANCE = 6
_MAX_MARK_WIDTH = 9
_MAX_MARK_HEIGHT = 34
_BAD_PICK_BONUS = 1.5


def tensor_key(position: int) -> str:
    return f"tensor {position}"


def position_of(key: str | None) -> int | None:
    word, _, number = (key or "").partition(" ")
    return int(number) if word == "tensor" and number.isdecimal() else None


def _kind_of(value: TensorValue) -> int:
    if value.is_bad is None:
        return _UNKNOWN
    return _BAD if value.is_bad else _FINITE


class TensorLayer(RowLayer):
    def __init__(self, history: TensorHistory, by_time: bool) -> None:
        self._history = history
        self._by_time = by_time
        self._start = history.start
        used_parts = {site.part for site in history.sites}
        self._parts = sorted(used_parts, key=lambda part: history.parts[part].executions is None)
        super().__init__(len(self._parts))
        kinds = np.array([_kind_of(value) for value in history.values], np.int16)
        rows = np.array([self._parts.index(site.part) for site in history.sites], np.int32)
        groups = rows[history.site_codes] * len(_KINDS) + kinds[history.value_codes]
        order = np.argsort(groups, kind="stable").astype(np.int32)
        positions = np.split(order, np.cumsum(np.bincount(groups, minlength=self.size * len(_KINDS)))[:-1])
        self._groups = [
            (*divmod(group, len(_KINDS)), members) for group, members in enumerate(positions) if len(members)
        ]
        """Each has a row, a kind, and the positions of the tensors of that kind in that row."""
        self.swatches = tuple(_KINDS[kind][:2] for kind in sorted({kind for _, kind, _ in self._groups}))
        first, last = self.x_of(np.array([0, len(history) - 1]))
        margin = max((last - first) / 100, 1e-6 if by_time else 1)
        self.x_range = float(first - margin), float(last + margin)

    def x_of(self, positions: NDArray[np.integer]) -> Floats:
        return self._history.times[positions] - self._start if self._by_time else positions + 1.0

    def name(self, row: int) -> str:
        part = self._history.parts[self._parts[row]]
        name = "Eager" if part.executions else "In graphs"
        return f"{name}, {part.file_set.host}" if len(self._history.sets) > 1 else name

    def _count_before(self, x: Floats) -> NDArray[np.int32]:
        counts = self._history.times.searchsorted(x + self._start) if self._by_time else np.ceil(x - 1)
        return counts.clip(0, len(self._history)).astype(np.int32)

    def _half_width(self, frame: Frame) -> float:
        pixel = (frame.x.high - frame.x.low) / (frame.x.end - frame.x.start)
        return pixel if self._by_time else max(pixel, min(0.36, _MAX_MARK_WIDTH / 2 * pixel))

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        edges, half_width = self._count_before(frame.columns), self._half_width(frame)
        for row, kind, positions in self._groups:
            starts = positions.searchsorted(edges)
            x = self.x_of(positions[starts[:-1][starts[1:] > starts[:-1]]])  # One mark for each pixel column.
            _, slot, share = _KINDS[kind]
            middles = np.full(len(x), frame.y.pixel(row + 1))
            yield boxes(
                frame, x - half_width, x + half_width, middles, min(_MAX_MARK_HEIGHT, row_height(frame)) * share, slot
            )

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        """Picks the nearest tensor, but prefers a bad tensor that is almost as near."""
        row = self.row_at(frame, y)
        candidates = []
        here = self._count_before(frame.x.values(np.array([x])))[0]
        for group_row, kind, positions in self._groups:
            if group_row != row:
                continue
            after = int(positions.searchsorted(here))
            for position in positions[max(0, after - 1) : after + 1].tolist():
                distance = abs(frame.x.pixel(float(self.x_of(np.array([position]))[0])) - x)
                if distance <= _PICK_DISTANCE + _MAX_MARK_WIDTH / 2:
                    candidates.append((distance - _BAD_PICK_BONUS if kind == _BAD else distance, position))
        if not candidates:
            return None
        history = self._history
        _, position = min(candidates)
        value = history.value(position)
        details = [
            ("Health", wording.health_text(value)),
            ("Dtype", wording.dtype_text(value)),
            ("Shape", wording.shape_text(value)),
            ("Time", duration_text(float(history.times[position]) - self._start, 1e-6)),
        ]
        return Pick(
            tensor_key(position), wording.tensor_text(history, position), [detail for detail in details if detail[1]]
        )

    def outline(self, frame: Frame, key: str) -> Shape | None:
        if (position := position_of(key)) is None or position >= len(self._history):
            return None
        x, half_width = self.x_of(np.array([position])), self._half_width(frame)
        middle = frame.y.pixels(np.array([self._parts.index(self._history.site(position).part) + 1.0]))
        return boxes(
            frame, x - half_width, x + half_width, middle, min(_MAX_MARK_HEIGHT, row_height(frame)) * 0.86, None
        )


def debug_board(history: TensorHistory, by_time: bool) -> Board:
    """This is slow for a large dump."""
    if not len(history):
        return Board(empty_message="No tensor has been recorded yet.")
    layer = TensorLayer(history, by_time)
    headline, _ = wording.verdict(history)
    captions = [headline]
    if findings_of(history).loss_evidence:
        captions.append("The circular buffer may have dropped the earliest records")
    x = Axis("Time since the start", Unit.DURATION) if by_time else Axis("Tensor, in time order", Unit.COUNT)
    figure = Figure(
        TITLE,
        x,
        layer.axis("", layer.name),
        (layer,),
        captions=tuple(captions),
        has_legend=True,
        picker=layer,
        swatches=layer.swatches,
    )

    def make(view: ChartView) -> Pausable[Figure]:
        yield
        return figure

    return Board([Section("", {TITLE: make}, SectionLayout(1, 100, 600))])
