"""The search for spans by name."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, Signal

from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.model.text import counted
from tbdesk.ui import widgets


class SpanSearch(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.matches: Callable[[str], bool] | None = None
        self.spans = np.empty(0, np.intp)
        self._trace: Trace | None = None
        self.count = widgets.label(role="muted")
        self.box = widgets.filter_box("Search spans")
        self.box.setToolTip("Type part of a span’s name. Enter goes to the next match")
        self.box.setMinimumWidth(110)
        self.box.textChanged.connect(self._find_text)

    def search_in(self, trace: Trace | None) -> None:
        self._trace = trace
        self._find(self.matches)

    def find_name(self, name: str) -> None:
        """Finds the spans with exactly this name."""
        self.box.blockSignals(True)
        self.box.setText(name)
        self.box.setCursorPosition(0)
        self.box.blockSignals(False)
        self._find(lambda other: other == name)

    def neighbour(self, selected: int | None, direction: int) -> int | None:
        """Returns the next (1) or previous (-1) match in time. Spans that start together are ordered by index."""
        spans = self.spans
        if not self._trace or not len(spans):
            return None
        starts = direction * self._trace.starts[spans]
        if selected is not None:
            now = direction * self._trace.starts[selected]
            is_ahead = (starts > now) | ((starts == now) & (direction * spans > direction * selected))
            if is_ahead.any():
                spans, starts = spans[is_ahead], starts[is_ahead]
        return int(spans[::direction][starts[::direction].argmin()])

    def _find_text(self) -> None:
        text = self.box.text().strip().casefold()
        self._find((lambda name: text in name.casefold()) if text else None)

    def _find(self, matches: Callable[[str], bool] | None) -> None:
        trace = self._trace
        self.matches, self.spans = matches, np.empty(0, np.intp)
        if trace and matches:
            self.spans = np.flatnonzero(np.array(list(map(matches, trace.names)), np.bool_)[trace.name_codes])
        self.count.setText(counted(len(self.spans), "span") if trace and matches else "")
        self.changed.emit()
