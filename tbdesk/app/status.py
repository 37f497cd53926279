"""The status bar."""

import time
from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QWidget

from tbdesk.app.workbench import Workbench
from tbdesk.charts.numbers import short_count
from tbdesk.loading.explaining import explain_no_logs
from tbdesk.model.text import counted, encodable, printable
from tbdesk.ui import widgets

_MESSAGE_MILLISECONDS = 8000


class StatusBar(QStatusBar):
    def __init__(self, workbench: Workbench, show_problems: Callable[[], None]) -> None:
        super().__init__()
        self._workbench = workbench
        self._empty_sources: set[str] = set()
        self.totals = widgets.label(role="muted")
        self.message = widgets.label()
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(140)
        self.progress.setAccessibleName("Loading progress")
        self.cancel = widgets.button(
            "Cancel", workbench.session.cancel, "link", "Stop loading, and keep what is loaded"
        )
        self.following = widgets.button("", self._toggle_following, "quiet")
        self.problems = widgets.button("", show_problems, "warning", "Show what could not be read")
        self.notes = widgets.button("", show_problems, "link", "Show what was assumed or left out")
        parts = (self.totals, self.progress, self.cancel, self.message, self.following, self.notes, self.problems)
        layout = widgets.row(*parts, margins=(10, 0, 6, 1), spacing=14)
        layout.setStretchFactor(self.message, 1)
        holder = QWidget()
        holder.setLayout(layout)
        holder.setMinimumHeight(self.cancel.sizeHint().height() + 1)
        self.addWidget(holder, 1)
        self.setSizeGripEnabled(False)
        self._message_timer = QTimer(self, singleShot=True, interval=_MESSAGE_MILLISECONDS)
        self._message_timer.timeout.connect(self.message.clear)
        self._age_timer = QTimer(self, interval=1000)
        self._age_timer.timeout.connect(self._show_following)
        self._age_timer.start()
        workbench.announced.connect(self._announce)
        workbench.data_changed.connect(self._show_data)
        workbench.following_changed.connect(self._show_following)
        self._show_data()

    def _announce(self, text: str) -> None:
        self.message.setText(printable(encodable(text)))
        self._message_timer.start()

    def _totals_text(self) -> str:
        snapshot = self._workbench.snapshot
        catalog = self._workbench.selection.catalog
        if runs := catalog.runs:
            points = "1 point" if catalog.points == 1 else f"{short_count(catalog.points)} points"
            scalars = [counted(len(catalog.tags), "tag"), points] if catalog.tags else []
            return " · ".join([counted(len(runs), "run"), *scalars])
        if len(snapshot.sources) > 1:
            return counted(len(snapshot.sources), "source")
        summary = [f"{line.label}: {line.detail}" for source in snapshot.sources for line in source.summary]
        return " · ".join(summary[:3])

    def _show_data(self) -> None:
        snapshot = self._workbench.snapshot
        self.totals.setText(self._totals_text())
        # With updates enabled, the progress bar repaints the window at once, before the panels have the data.
        self.progress.setUpdatesEnabled(False)
        self.progress.setMaximum(1000 if snapshot.bytes_found else 0)
        self.progress.setValue(1000 * snapshot.bytes_read // max(1, snapshot.bytes_found))
        self.progress.setUpdatesEnabled(True)
        self.progress.setVisible(snapshot.loading)
        self.cancel.setVisible(snapshot.loading)
        self.problems.setText(counted(len(snapshot.problems), "problem"))
        self.problems.setVisible(bool(snapshot.problems))
        self.notes.setText(counted(len(snapshot.notes), "note"))
        self.notes.setVisible(bool(snapshot.notes))
        self._show_following()
        # Panels hide the start page, so say here that a new source has no logs.
        empty = {
            source.path: source
            for source in snapshot.fully_loaded().sources
            if not source.search_stats.logs and not source.cancelled
        }
        if len(empty) < len(snapshot.sources):
            for path in empty.keys() - self._empty_sources:
                self._announce(explain_no_logs(empty[path])[0])
        self._empty_sources = set(empty)

    def _show_following(self) -> None:
        snapshot = self._workbench.snapshot
        if any(source.cancelled for source in snapshot.sources):
            text, tip = "Stopped. Load the rest", "Continue loading (F5)"
        elif not self._workbench.following:
            text, tip = "Paused", "Follow the logs again"
        else:
            updated = f" · updated {_age(time.monotonic() - snapshot.changed_at)}" if snapshot.live else ""
            text, tip = "Following the logs" + updated, "New data appears automatically. Click to pause."
        self.following.setText(text)
        self.following.setToolTip(tip)
        self.following.setVisible(bool(snapshot.sources) and not snapshot.loading)

    def _toggle_following(self) -> None:
        if any(source.cancelled for source in self._workbench.snapshot.sources):
            self._workbench.session.refresh()
        else:
            self._workbench.follow(not self._workbench.following)


def _age(seconds: float) -> str:
    if seconds < 2:
        return "just now"
    return f"{seconds:.0f} s ago" if seconds < 60 else f"{seconds // 60:.0f} min ago"
