"""The selected tensor's stack, source and values. What stays on disk is read on another thread."""

from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QSizePolicy, QTabWidget, QWidget

from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.contents import debug_tensor, lines_of
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.analysis.stacks import StackCall, calls_of, most_useful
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

_NEAR = 1000  # Lines. Frames this close share one highlighted listing.
_CODES = ("tensor id", "device id", "dtype")  # TensorFlow's own numbers, for what the table says in words.


@lru_cache(maxsize=8)
def _listing(lines: tuple[str, ...], around: int) -> SourceListing:
    return highlighted(list(lines), around)


def _read_source(file: SourceFile, line: int) -> SourceListing | str:
    try:
        return _listing(tuple(lines_of(file)), line // _NEAR * _NEAR)
    except OSError as error:
        return f"The source cannot be read: {reason(error)}."


def _read_values(history: TensorHistory, position: int) -> tuple[NDArray[Any] | None, int | None] | str:
    """With the place of the first bad one."""
    try:
        array = debug_tensor(history, position)
    except OSError as error:
        return f"The values cannot be read: {reason(error)}."
    is_searched = array is not None and array.dtype.kind in "fc" and not np.isfinite(array).all()
    return array, int(np.isfinite(array).argmin()) if array is not None and is_searched else None


class Inspector(QWidget):
    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.calls: list[StackCall] = []
        self._call: StackCall | None = None
        self._tensor: tuple[TensorHistory, int] | None = None
        self._reading_source, self._reading_values = LatestTaskRunner(self), LatestTaskRunner(self)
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
        self.place, self.about_values = widgets.label(role="muted"), widgets.label(role="muted")
        self.place.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.about_values.setWordWrap(True)
        self.tabs = QTabWidget()
        self.tabs.addTab(widgets.holder(widgets.column(self.source, self.place, spacing=3)), "Source")
        self.tabs.addTab(widgets.holder(widgets.column(self.values, self.about_values, spacing=3)), "Values")
        self.tabs.currentChanged.connect(self._show_values)
        self.setLayout(widgets.column(widgets.splitter(False, (self.tabs, 5), (self.stack, 2))))

    def show_tensor(self, tensor: tuple[TensorHistory, int] | None) -> None:
        self._tensor = tensor
        self.calls = calls_of(tensor[0].sets, tensor[0].site(tensor[1]).stack) if tensor else []
        self.stack.empty_message = "None was recorded." if tensor else "Select a tensor to see it."
        self._show_stack(most_useful(self.calls))
        self._show_values()

    def _show_stack(self, call: StackCall | None) -> None:
        model = self.stack_model
        model.show_stack(self.calls, best := most_useful(self.calls))
        call = call if any(entry is call for entry in model.rows) else best
        self.stack.show_row(next((row for row, entry in enumerate(model.rows) if entry is call), None))
        self._show_source(call)

    def _choose_frame(self, row: int) -> None:
        if isinstance(entry := self.stack_model.rows[row], StackCall):
            self.tabs.setCurrentIndex(0)
            self._show_source(entry)

    def _toggle_fold(self, index: Any) -> None:
        with suppress(IndexError):
            if isinstance(self.stack_model.rows[row := index.row()], FoldedFrames):
                self.stack_model.is_unfolded = not self.stack_model.is_unfolded
                self._show_stack(self._call)
                self.stack.show_row(row)

    def _show_source(self, call: StackCall | None) -> None:
        def show(line: int, found: SourceListing | str) -> None:
            self.source.show_listing(*((None, None, found) if isinstance(found, str) else (found, line, "")))

        self._call = call
        self._reading_source.cancel()
        self.place.setText(printable(call.text[:300]) if call and call.file else "")
        self.place.setToolTip(widgets.tooltip(call.file.path) if call and call.file else "")
        if call and call.file and call.file.lines:
            self._reading_source.run(partial(_read_source, call.file, call.line or 0), partial(show, call.line or 0))
        elif call:
            show(
                0,
                "The dump has no text for this file."
                if call.file
                else "This frame’s file is not in the dump, or not yet.",
            )
        else:
            show(
                0,
                "No stack was recorded for this tensor."
                if self._tensor
                else "Select a tensor to see the line that made it.",
            )

    def _show_values(self) -> None:
        self._reading_values.cancel()
        self.values_model.show_array(None)
        self.about_values.setText("" if self._tensor else "Select a tensor to see its values.")
        if self._tensor and self.tabs.currentIndex():
            history, position = self._tensor
            self._reading_values.run(
                partial(_read_values, history, position), partial(self._take_values, history.value(position))
            )

    def _take_values(self, value: TensorValue, found: tuple[NDArray[Any] | None, int | None] | str) -> None:
        if isinstance(found, str):
            self.about_values.setText(found)
            return
        array, first_bad = found
        names = ELEMENTS.get(value.mode, ())
        if value.mode == TensorDebugMode.FULL_TENSOR and array is not None:
            self.values_model.show_array(array)
            self.about_values.setText(
                f"{wording.dtype_text(value)} {wording.shape_text(value)}: {wording.health_text(value)}"
            )
            if first_bad is not None:
                self.values.scrollTo(
                    self.values_model.index(*self.values_model.place_of(first_bad)),
                    ArrayTable.ScrollHint.PositionAtCenter,
                )
        elif array is not None and names and array.shape == (len(names),):
            kept = [index for index, name in enumerate(names) if name not in _CODES]
            kept.sort(key=lambda index: not any(word in names[index] for word in ("NaN", "∞")))
            self.values_model.show_array(array[kept], tuple(names[index] for index in kept))
            self.values.fit_columns()
            self.about_values.setText("Only this summary was recorded. Mode FULL_TENSOR keeps the values themselves.")
        else:
            self.about_values.setText("No value was recorded for this tensor. Mode FULL_TENSOR keeps them.")
