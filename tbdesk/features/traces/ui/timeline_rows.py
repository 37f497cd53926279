"""How the timeline's rows are folded and scrolled. The widget cannot keep this, as the grid reuses it."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from tbdesk.features.traces.figures.rows import RowLayout, TimelineSource, stored_folds
from tbdesk.ui import widgets


class TimelineRows(QObject):
    changed = Signal()
    range_selected = Signal(float, float)
    """Carries the start and the end of a dragged range, in milliseconds."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.layout: RowLayout | None = None
        self.top_row = 0
        self.row_to_show: int | None = None
        """The next drawing scrolls to this row, if it is out of view."""
        self.drag_selects = False
        self._folds: dict[str, bool] = {}

    @property
    def can_fold(self) -> bool:
        """Whether any thread is unfolded."""
        layout = self.layout
        return bool(layout and any(row.spans and row.fold_key and not row.is_folded for row in layout.rows))

    def show_sources(self, sources: Sequence[TimelineSource], notes: tuple[str, ...] = ()) -> None:
        self.layout = RowLayout(sources, self._folds, notes) if sources else None

    def fold(self, folds: Mapping[str, bool]) -> None:
        self._set_folds({**self._folds, **folds})

    def fold_all(self) -> None:
        if self.layout:
            self.fold(dict.fromkeys(self.layout.thread_keys, True))

    def unfold_all(self) -> None:
        self._set_folds({})  # The threads of a folded process are not known until it is unfolded.
        if self.layout:
            self.fold(dict.fromkeys(self.layout.thread_keys, False))

    def reveal(self, span: int) -> None:
        """Unfolds as little as is needed to show a span of the chosen trace, and scrolls to it."""
        for key in self.layout.keys_around(0, span) if self.layout else ():
            if self._row_of(span) is None:
                self.fold({key: False})
        self.row_to_show = self._row_of(span)

    def set_drag_selects(self, selects: bool) -> None:
        self.drag_selects = selects
        self.changed.emit()

    def add_to_menu(self, menu: QMenu, selected_thread: str | None) -> None:
        """`selected_thread` is the key of the selected span's thread."""
        menu.addAction("F&old All Threads", self.fold_all)
        menu.addAction("&Unfold All", self.unfold_all)
        for row in self.layout.rows if self.layout else ():
            if row.is_first and row.fold_key == selected_thread:
                text = f"{'Unfold' if row.is_folded else 'Fold'} the Span’s T&hread"
                menu.addAction(text, partial(self.fold, {row.fold_key: not row.is_folded}))
        widgets.add_switch(menu, "Dragging Selects a &Range", self.drag_selects, self.set_drag_selects)

    def choices(self) -> dict[str, tuple[str, ...]]:
        folded = tuple(key for key, is_folded in self._folds.items() if is_folded)
        unfolded = tuple(key for key, is_folded in self._folds.items() if not is_folded)
        return {name: keys for name, keys in (("folded", folded), ("unfolded", unfolded)) if keys}

    def restore_choices(self, choices: Mapping[str, tuple[str, ...]]) -> None:
        folds = stored_folds(choices)
        if folds != self._folds:
            self._set_folds(folds)

    def _row_of(self, span: int) -> int | None:
        return self.layout.row_of(0, span) if self.layout else None

    def _set_folds(self, folds: dict[str, bool]) -> None:
        self._folds = folds
        if self.layout:
            self.show_sources(self.layout.sources, self.layout.notes)
        self.changed.emit()
