"""A dump's tensors, the links of one of them, its stack, and its values."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor

from tbdesk.charts.numbers import value_text
from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.dataflow import TensorLink
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.analysis.stacks import CodeOwner, StackCall
from tbdesk.features.debugger.model import TensorValue
from tbdesk.model.text import counted, decoded, printable
from tbdesk.series.reduction import Indices
from tbdesk.ui.context import PanelContext
from tbdesk.ui.models.arrays import ArrayModel
from tbdesk.ui.models.rows import LEFT, RIGHT, Role
from tbdesk.ui.widgets import tooltip

_LONGEST = 300


class _TextModel(ArrayModel):
    def __init__(self, context: PanelContext, parent: QObject) -> None:
        super().__init__(parent)
        self.context = context

    def text(self, row: int, column: int) -> str:
        return ""

    def colour(self, row: int, column: int) -> str | None:
        return None

    def tip(self, row: int, column: int) -> str:
        return self.text(row, column)

    def cell(self, row: int, column: int, role: int) -> Any:
        if role == Role.DisplayRole:
            return printable(self.text(row, column)[:_LONGEST])
        if role == Role.ForegroundRole:
            return QColor(colour) if (colour := self.colour(row, column)) else None
        return tooltip(tip) if role == Role.ToolTipRole and (tip := self.tip(row, column)) else None

    def health_colour(self, value: TensorValue) -> str | None:
        return self.context.theme.danger if value.is_bad else self.context.theme.muted if value.is_bad is None else None

    def replace(self, size: int, *headers: tuple[str, Qt.AlignmentFlag]) -> None:
        self.beginResetModel()
        self.size, self.headers = size, headers
        self.endResetModel()


class TensorsModel(_TextModel):
    _HEADERS = (
        ("No.", RIGHT),
        *((name, LEFT) for name in ("Health", "Op", "Graph", "Dtype", "Shape", "Output", "Device")),
        ("Time, s", RIGHT),
    )
    history: TensorHistory | None = None
    positions: Indices = np.empty(0, np.intp)

    def show_tensors(self, history: TensorHistory | None, positions: Indices) -> None:
        self.reshape(min(self.size, len(positions)), self._HEADERS)  # So that no row is asked for that neither has.
        self.history, self.positions = history, positions
        self.reshape(len(positions), self._HEADERS)

    def row_of(self, position: int | None) -> int | None:
        row = int(self.positions.searchsorted(position or 0))
        return row if row < len(self.positions) and self.positions[row] == position else None

    def text(self, row: int, column: int) -> str:
        history, position = self.history, int(self.positions[row])
        assert history is not None
        site, value = history.site(position), history.value(position)
        texts = (
            lambda: f"{position + 1:,}",
            lambda: wording.health_text(value),
            lambda: wording.op_text(site),
            lambda: wording.graph_text(history, site),
            lambda: wording.dtype_text(value),
            lambda: wording.shape_text(value),
            lambda: wording.output_text(site),
            lambda: (
                wording.device_text(site.device)
                + f" on {history.parts[site.part].owner.host}" * (len(history.sets) > 1)
            ),
            lambda: f"{history.times[position] - history.start:,.6f}",
        )
        return texts[column]()

    def colour(self, row: int, column: int) -> str | None:
        assert self.history is not None
        return (
            self.health_colour(self.history.value(int(self.positions[row])))
            if column == 1
            else None
            if column
            else self.context.theme.muted
        )


class LinksModel(_TextModel):
    history: TensorHistory | None = None
    links: tuple[tuple[str, TensorLink], ...] = ()

    def show_links(self, history: TensorHistory | None, inputs: list[TensorLink], consumers: list[TensorLink]) -> None:
        self.replace(0)
        self.history = history
        self.links = (*(("Input", link) for link in inputs), *(("Consumer", link) for link in consumers))
        self.replace(len(self.links), ("Link", LEFT), ("Health", LEFT), ("Tensor", LEFT))

    def text(self, row: int, column: int) -> str:
        (kind, link), history = self.links[row], self.history
        if link.position is None or history is None:
            return (kind, "not recorded", link.name)[column]
        name = wording.tensor_text(history, link.position) + f", likely as {link.name}" * (
            link.is_guess and ":" in link.name
        )
        name += f", {link.name}" * (link.is_guess and ":" not in link.name)
        return (kind, wording.health_text(history.value(link.position)), name)[column]

    def tip(self, row: int, column: int) -> str:
        link = self.links[row][1]
        if link.position is None:
            return (
                "No record has this tensor: it may be a constant, an argument, not a float, or dropped by the buffer."
            )
        return (
            self.text(row, 2)
            + "\nNo record ties the two together, so this is judged by time and value." * link.is_guess
        )

    def colour(self, row: int, column: int) -> str | None:
        position, theme = self.links[row][1].position, self.context.theme
        if position is None or not column or self.history is None:
            return theme.muted
        return self.health_colour(self.history.value(position)) if column == 1 else theme.accent


class FoldedFrames(NamedTuple):
    size: int


class StackModel(_TextModel):
    """The user's frames, innermost first, and then the others, folded."""

    rows: tuple[StackCall | FoldedFrames, ...] = ()
    is_unfolded = False

    def show_stack(self, calls: list[StackCall], best: StackCall | None) -> None:
        own = [call for call in calls if call.owner is CodeOwner.USER or call is best]
        fold = [FoldedFrames(len(calls) - len(own))] * (len(own) < len(calls))
        self.replace(0)
        self.rows = (
            *own,
            *fold,
            *(call for call in calls if self.is_unfolded and not (call.owner is CodeOwner.USER or call is best)),
        )
        self.replace(len(self.rows), ("Stack, innermost first", LEFT))

    def text(self, row: int, column: int) -> str:
        if isinstance(entry := self.rows[row], FoldedFrames):
            return f"{'Hide' if self.is_unfolded else 'Show'} {counted(entry.size, 'library frame')}"
        return entry.text

    def tip(self, row: int, column: int) -> str:
        return entry.file.path if isinstance(entry := self.rows[row], StackCall) and entry.file else ""

    def colour(self, row: int, column: int) -> str | None:
        entry, theme = self.rows[row], self.context.theme
        return (
            theme.accent if isinstance(entry, FoldedFrames) else None if entry.owner is CodeOwner.USER else theme.muted
        )


class ValuesModel(_TextModel):
    """The last dimension runs across, if it is not too long; all others run down."""

    MOST_COLUMNS = 1024
    _grid: NDArray[Any] = np.empty((0, 1))
    _leading: tuple[int, ...] = ()
    _names: tuple[str, ...] = ()

    def show_array(self, array: NDArray[Any] | None, names: tuple[str, ...] = ()) -> None:
        """`names` are those of a vector's elements."""
        self.replace(0)
        array = np.empty(0) if array is None else array
        across = array.ndim > 1 and 0 < array.shape[-1] <= self.MOST_COLUMNS
        self._grid = array.reshape(-1, array.shape[-1] if across else 1)
        self._leading, self._names = array.shape[: -1 if across else None], names
        columns = [str(index) for index in range(self._grid.shape[1])] if across else ["Value"]
        self.replace(
            min(len(self._grid), 2**26), ("Recorded" if names else "Index", LEFT), *((name, RIGHT) for name in columns)
        )

    def place_of(self, flat: int) -> tuple[int, int]:
        return flat // self._grid.shape[1], flat % self._grid.shape[1] + 1

    def text(self, row: int, column: int) -> str:
        if not column:
            indices = np.unravel_index(row, self._leading) if self._leading else ()
            return self._names[row] if self._names else ", ".join(str(index) for index in indices) or "scalar"
        value = self._grid[row, column - 1]
        if isinstance(value, bytes):
            return decoded(value[: 2 * _LONGEST])
        return (
            value_text(float(value))
            if isinstance(value, np.floating) and (self._names or not math.isfinite(value))
            else str(value)
        )

    def colour(self, row: int, column: int) -> str | None:
        is_bad = column and self._grid.dtype.kind in "fc" and not np.isfinite(self._grid[row, column - 1])
        return self.context.theme.danger if is_bad else None if column else self.context.theme.muted
