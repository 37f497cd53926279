"""Table models for a dump's tensors, and for the links, stack and values of one tensor."""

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

_MAX_TEXT_LENGTH = 300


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
            return printable(self.text(row, column)[:_MAX_TEXT_LENGTH])
        if role == Role.ForegroundRole:
            colour = self.colour(row, column)
            return QColor(colour) if colour else None
        if role == Role.ToolTipRole:
            tip = self.tip(row, column)
            return tooltip(tip) if tip else None
        return None

    def health_colour(self, value: TensorValue) -> str | None:
        if value.is_bad is None:
            return self.context.theme.muted
        return self.context.theme.danger if value.is_bad else None

    def replace(self, size: int, *headers: tuple[str, Qt.AlignmentFlag]) -> None:
        self.beginResetModel()
        self.size, self.headers = size, headers
        self.endResetModel()


class TensorsModel(_TextModel):
    _HEADERS = (
        ("No.", RIGHT),
        *((name, LEFT) for name in ("Health", "Op", "Graph", "Dtype", "Shape", "Output", "Device")),
        ("Time (s)", RIGHT),
    )
    history: TensorHistory | None = None
    positions: Indices = np.empty(0, np.intp)

    def show_tensors(self, history: TensorHistory | None, positions: Indices) -> None:
        # Shrink first, so that the view asks only for rows that are in both the old and the new list.
        self.reshape(min(self.size, len(positions)), self._HEADERS)
        self.history, self.positions = history, positions
        self.reshape(len(positions), self._HEADERS)

    def row_of(self, position: int | None) -> int | None:
        row = int(self.positions.searchsorted(position or 0))
        return row if row < len(self.positions) and self.positions[row] == position else None

    def text(self, row: int, column: int) -> str:
        history = self.history
        position = int(self.positions[row])
        assert history is not None
        site, value = history.site(position), history.value(position)
        host = f" on {history.parts[site.part].file_set.host}" if len(history.sets) > 1 else ""
        texts = (
            lambda: f"{position + 1:,}",
            lambda: wording.health_text(value),
            lambda: wording.op_text(site),
            lambda: wording.graph_text(history, site),
            lambda: wording.dtype_text(value),
            lambda: wording.shape_text(value),
            lambda: wording.output_text(site),
            lambda: wording.device_text(site.device) + host,
            lambda: f"{history.times[position] - history.start:,.6f}",
        )
        return texts[column]()

    def colour(self, row: int, column: int) -> str | None:
        assert self.history is not None
        if column == 0:
            return self.context.theme.muted
        if column == 1:
            return self.health_colour(self.history.value(int(self.positions[row])))
        return None


class LinksModel(_TextModel):
    history: TensorHistory | None = None
    links: tuple[tuple[str, TensorLink], ...] = ()

    def show_links(self, history: TensorHistory | None, inputs: list[TensorLink], consumers: list[TensorLink]) -> None:
        self.replace(0)
        self.history = history
        self.links = (*(("Input", link) for link in inputs), *(("Consumer", link) for link in consumers))
        self.replace(len(self.links), ("Link", LEFT), ("Health", LEFT), ("Tensor", LEFT))

    def text(self, row: int, column: int) -> str:
        kind, link = self.links[row]
        history = self.history
        if link.position is None or history is None:
            return (kind, "not recorded", link.name)[column]
        name = wording.tensor_text(history, link.position)
        if link.is_guess:
            # The name of a guessed link is either a tensor name, such as `x:0`, or a description.
            name += f", probably as {link.name}" if ":" in link.name else f", {link.name}"
        return (kind, wording.health_text(history.value(link.position)), name)[column]

    def tip(self, row: int, column: int) -> str:
        link = self.links[row][1]
        if link.position is None:
            return (
                "This tensor was not recorded. It may be a constant, an argument or not a float, "
                "or the circular buffer may have dropped it."
            )
        text = self.text(row, 2)
        if link.is_guess:
            text += "\nThis link was not recorded. It is a guess from times and values."
        return text

    def colour(self, row: int, column: int) -> str | None:
        position = self.links[row][1].position
        theme = self.context.theme
        if position is None or not column or self.history is None:
            return theme.muted
        return self.health_colour(self.history.value(position)) if column == 1 else theme.accent


class FoldedFrames(NamedTuple):
    size: int


class StackModel(_TextModel):
    """Lists the user's frames, innermost first, and then the library frames, which are folded at first."""

    rows: tuple[StackCall | FoldedFrames, ...] = ()
    is_unfolded = False

    def show_stack(self, calls: list[StackCall], best: StackCall | None) -> None:
        rows: list[StackCall | FoldedFrames] = []
        library_calls = []
        for call in calls:
            if call.owner is CodeOwner.USER or call is best:
                rows.append(call)
            else:
                library_calls.append(call)
        if library_calls:
            rows.append(FoldedFrames(len(library_calls)))
        if self.is_unfolded:
            rows += library_calls
        self.replace(0)
        self.rows = tuple(rows)
        self.replace(len(self.rows), ("Stack, innermost first", LEFT))

    def text(self, row: int, column: int) -> str:
        if isinstance(entry := self.rows[row], FoldedFrames):
            return f"{'Hide' if self.is_unfolded else 'Show'} {counted(entry.size, 'library frame')}"
        return entry.text

    def tip(self, row: int, column: int) -> str:
        entry = self.rows[row]
        return entry.file.path if isinstance(entry, StackCall) and entry.file else ""

    def colour(self, row: int, column: int) -> str | None:
        entry = self.rows[row]
        if isinstance(entry, FoldedFrames):
            return self.context.theme.accent
        return None if entry.owner is CodeOwner.USER else self.context.theme.muted


class ValuesModel(_TextModel):
    """The last dimension gives the columns, unless it is too long. All other dimensions give the rows."""

    MAX_COLUMNS = 1024
    _grid: NDArray[Any] = np.empty((0, 1))
    _row_shape: tuple[int, ...] = ()
    _names: tuple[str, ...] = ()

    def show_array(self, array: NDArray[Any] | None, names: tuple[str, ...] = ()) -> None:
        """`names` has a name for each element of a summary vector."""
        self.replace(0)
        array = np.empty(0) if array is None else array
        has_columns = array.ndim > 1 and 0 < array.shape[-1] <= self.MAX_COLUMNS
        self._grid = array.reshape(-1, array.shape[-1] if has_columns else 1)
        self._row_shape = array.shape[:-1] if has_columns else array.shape
        self._names = names
        columns = [str(index) for index in range(self._grid.shape[1])] if has_columns else ["Value"]
        self.replace(
            min(len(self._grid), 2**26), ("Recorded" if names else "Index", LEFT), *((name, RIGHT) for name in columns)
        )

    def cell_of(self, flat_index: int) -> tuple[int, int]:
        return flat_index // self._grid.shape[1], flat_index % self._grid.shape[1] + 1

    def text(self, row: int, column: int) -> str:
        if column == 0:
            if self._names:
                return self._names[row]
            if not self._row_shape:
                return "scalar"
            return ", ".join(str(index) for index in np.unravel_index(row, self._row_shape))
        value = self._grid[row, column - 1]
        if isinstance(value, bytes):
            return decoded(value[: 2 * _MAX_TEXT_LENGTH])
        if isinstance(value, np.floating) and (self._names or not math.isfinite(value)):
            return value_text(float(value))
        return str(value)

    def colour(self, row: int, column: int) -> str | None:
        if column == 0:
            return self.context.theme.muted
        is_bad = self._grid.dtype.kind in "fc" and not np.isfinite(self._grid[row, column - 1])
        return self.context.theme.danger if is_bad else None
