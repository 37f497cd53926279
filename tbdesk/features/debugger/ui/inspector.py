"""Shows the selected tensor's stack, source and values. Data that stays on disk is read on another thread."""

from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QSizePolicy, QTabWidget, QWidget

from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.contents import debug_tensor, lines_of
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.analysis.stacks import StackCall, calls_of, most_useful_call
from tbdesk.features.debugger.formats.elements import ELEMENTS
from tbdesk.features.debugger.model import SourceFile, TensorDebugMode, TensorValue
from tbdesk.features.debugger.ui.models import FoldedFrames, StackModel, ValuesModel
from tbdesk.model.problem import reason
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.source_view import SourceListing, SourceView, highlighted

_LINES_PER_LISTING = 1000  # Frames in the same block of lines share one highlighted listing.
# These elements are TensorFlow's internal codes for things that the table of tensors shows in words.
_HIDDEN_ELEMENTS = ("tensor id", "device id", "dtype")


@lru_cache(maxsize=8)
def _listing(lines: tuple[str, ...], around: int) -> SourceListing:
    return highlighted(list(lines), around)


def _read_source(file: SourceFile, line: int) -> SourceListing | str:
    try:
        return _listing(tuple(lines_of(file)), line // _LINES_PER_LISTING * _LINES_PER_LISTING)
    except OSError as error:
        return f"The source cannot be read: {reason(error)}."


def _read_values(history: TensorHistory, position: int) -> tuple[NDArray[Any] | None, int | None] | str:
    """Returns the values and the flat index of the first bad value, or else an error message."""
    try:
        array = debug_tensor(history, position)
    except OSError as error:
        return f"The values cannot be read: {reason(error)}."
    if array is None or array.dtype.kind not in "fc" or np.isfinite(array).all():
        return array, None
    return array, int(np.isfinite(array).argmin())


class Inspector(QWidget):
    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.calls: list[StackCall] = []
        self._call: StackCall | None = None
        self._tensor: tuple[TensorHistory, int] | None = None
        self._source_task, self._values_task = LatestTaskRunner(self), LatestTaskRunner(self)
        self.stack_model, self.values_model = StackModel(context, self), ValuesModel(context, self)
        self.stack = ArrayTable("Stack", self.stack_model)
        self.stack.chosen.connect(self._choose_frame)
        for signal in (self.stack.clicked, self.stack.entered_row):
            signal.connect(self._toggle_fold)
        self.source = SourceView(context)
        self.values = ArrayTable("Values", self.values_model)
        self.values.horizontalHeader().setStretchLastSection(False)
        self.values.horizontalHeader().setDefaultSectionSize(
            self.fontMetrics().horizontalAdvance("-0.00012345678") + 20
        )
        self.location, self.values_note = widgets.label(role="muted"), widgets.label(role="muted")
        self.location.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.values_note.setWordWrap(True)
        self.tabs = QTabWidget()
        self.tabs.addTab(widgets.holder(widgets.column(self.source, self.location, spacing=3)), "Source")
        self.tabs.addTab(widgets.holder(widgets.column(self.values, self.values_note, spacing=3)), "Values")
        self.tabs.currentChanged.connect(self._show_values)
        self.setLayout(widgets.column(widgets.splitter(False, (self.tabs, 5), (self.stack, 2))))

    def show_tensor(self, tensor: tuple[TensorHistory, int] | None) -> None:
        self._tensor = tensor
        self.calls = []
        if tensor:
            history, position = tensor
            self.calls = calls_of(history.sets, history.site(position).stack)
        self.stack.empty_message = "No stack was recorded." if tensor else "Select a tensor to see its stack."
        self._show_stack(most_useful_call(self.calls))
        self._show_values()

    def _show_stack(self, call: StackCall | None) -> None:
        model = self.stack_model
        best = most_useful_call(self.calls)
        model.show_stack(self.calls, best)
        if not any(entry is call for entry in model.rows):
            call = best
        self.stack.show_row(next((row for row, entry in enumerate(model.rows) if entry is call), None))
        self._show_source(call)

    def _choose_frame(self, row: int) -> None:
        if isinstance(entry := self.stack_model.rows[row], StackCall):
            self.tabs.setCurrentIndex(0)
            self._show_source(entry)

    def _toggle_fold(self, index: Any) -> None:
        row = index.row()
        with suppress(IndexError):
            if isinstance(self.stack_model.rows[row], FoldedFrames):
                self.stack_model.is_unfolded = not self.stack_model.is_unfolded
                self._show_stack(self._call)
                self.stack.show_row(row)

    def _show_source(self, call: StackCall | None) -> None:
        def show(line: int, result: SourceListing | str) -> None:
            if isinstance(result, str):
                self.source.show_listing(None, None, result)
            else:
                self.source.show_listing(result, line)

        self._call = call
        self._source_task.cancel()
        self.location.setText(printable(call.text[:300]) if call and call.file else "")
        self.location.setToolTip(widgets.tooltip(call.file.path) if call and call.file else "")
        if call and call.file and call.file.lines:
            self._source_task.run(partial(_read_source, call.file, call.line or 0), partial(show, call.line or 0))
        elif call and call.file:
            show(0, "The dump does not contain the text of this file.")
        elif call:
            show(0, "The dump does not yet contain this frame’s source file.")
        elif self._tensor:
            show(0, "No stack was recorded for this tensor.")
        else:
            show(0, "Select a tensor to see the line that created it.")

    def _show_values(self) -> None:
        self._values_task.cancel()
        self.values_model.show_array(None)
        self.values_note.setText("" if self._tensor else "Select a tensor to see its values.")
        if self._tensor and self.tabs.currentIndex():
            history, position = self._tensor
            self._values_task.run(
                partial(_read_values, history, position), partial(self._show_read_values, history.value(position))
            )

    def _show_read_values(self, value: TensorValue, result: tuple[NDArray[Any] | None, int | None] | str) -> None:
        if isinstance(result, str):
            self.values_note.setText(result)
            return
        array, first_bad = result
        names = ELEMENTS.get(value.mode, ())
        if value.mode == TensorDebugMode.FULL_TENSOR and array is not None:
            self.values_model.show_array(array)
            self.values_note.setText(
                f"{wording.dtype_text(value)} {wording.shape_text(value)}: {wording.health_text(value)}"
            )
            if first_bad is not None:
                self.values.scrollTo(
                    self.values_model.index(*self.values_model.cell_of(first_bad)),
                    ArrayTable.ScrollHint.PositionAtCenter,
                )
        elif array is not None and names and array.shape == (len(names),):
            rows = [index for index, name in enumerate(names) if name not in _HIDDEN_ELEMENTS]
            # The counts of bad values come first.
            rows.sort(key=lambda index: not any(word in names[index] for word in ("NaN", "∞")))
            self.values_model.show_array(array[rows], tuple(names[index] for index in rows))
            self.values.fit_columns()
            self.values_note.setText("Only this summary was recorded. Mode FULL_TENSOR records all values.")
        else:
            self.values_note.setText("No values were recorded for this tensor. Mode FULL_TENSOR records them.")
