"""The status bar."""

import time
from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QWidget

from tbdesk.app.workbench import Workbench
from tbdesk.charts.numbers import short_count
from tbdesk.loading.explaining import nothing_found
from tbdesk.model.run import tags_of
from tbdesk.model.text import counted, encodable, printable
from tbdesk.ui import widgets

_MESSAGE_MILLISECONDS = 8000


class StatusBar(QStatusBar):
    def __init__(self, bench: Workbench, show_problems: Callable[[], None]) -> None:
        super().__init__()
        self._bench = bench
        self._empty_sources: set[str] = set()
        self.totals = widgets.label(role="muted")
        self.message = widgets.label()
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(140)
        self.progress.setAccessibleName("Loading progress")
        self.cancel = widgets.button("Cancel", bench.session.cancel, "link", "Stop loading, and keep what is loaded")
        self.following = widgets.button("", self._toggle_following, "quiet")
        self.problems = widgets.button("", show_problems, "warning", "Show what could not be read")
        parts = (self.totals, self.progress, self.cancel, self.message, self.following, self.problems)
        layout = widgets.row(*parts, margins=(10, 0, 6, 1), spacing=14)
        layout.setStretchFactor(self.message, 1)
        holder = QWidget()
        holder.setLayout(layout)
        holder.setMinimumHeight(self.cancel.sizeHint().height() + 1)
        self.addWidget(holder, 1)
        self.setSizeGripEnabled(False)
        self._fading = QTimer(self, singleShot=True, interval=_MESSAGE_MILLISECONDS)
        self._fading.timeout.connect(self.message.clear)
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._show_following)
        self._clock.start()
        bench.announced.connect(self._announce)
        bench.data_changed.connect(self._show_data)
        bench.following_changed.connect(self._show_following)
        self._show_data()

    def _announce(self, text: str) -> None:
        self.message.setText(printable(encodable(text)))
        self._fading.start()

    def _show_data(self) -> None:
        snapshot, runs = self._bench.snapshot, self._bench.selection.runs
        points = sum(run.points for run in snapshot.runs)
        summary = [f"{one.label}: {one.detail}" for source in snapshot.sources[-1:] for one in source.summary][:3]
        summary = [counted(len(snapshot.sources), "source")] if len(snapshot.sources) > 1 else summary
        totals = counted(len(runs), "run"), counted(len(tags_of(snapshot.runs)), "tag")
        self.totals.setText(
            " · ".join([*totals, f"{short_count(points)} point{'s' * (points != 1)}"] if runs else summary)
        )
        self.progress.setUpdatesEnabled(False)  # Or it paints the window at once, before the panels have the data.
        self.progress.setMaximum(1000 if snapshot.bytes_found else 0)
        self.progress.setValue(1000 * snapshot.bytes_read // max(1, snapshot.bytes_found))
        self.progress.setUpdatesEnabled(True)
        self.progress.setVisible(snapshot.loading)
        self.cancel.setVisible(snapshot.loading)
        self.problems.setText(counted(len(snapshot.problems), "problem"))
        self.problems.setVisible(bool(snapshot.problems))
        self._show_following()
        # With panels in the way, the start page cannot say that a drop held nothing.
        empty = {
            source.path: source
            for source in snapshot.settled().sources
            if not source.survey.logs and not source.cancelled
        }
        for path in empty.keys() - self._empty_sources if len(empty) < len(snapshot.sources) else ():
            self._announce(nothing_found(empty[path])[0])
        self._empty_sources = set(empty)

    def _show_following(self) -> None:
        snapshot = self._bench.snapshot
        if any(source.cancelled for source in snapshot.sources):
            text, tip = "Stopped · load the rest", "Go on loading (F5)"
        elif not self._bench.following:
            text, tip = "Paused", "Follow the logs again"
        else:
            updated = f" · updated {_age(time.monotonic() - snapshot.changed_at)}" if snapshot.live else ""
            text, tip = "Following" + updated, "New data appears by itself. Click to pause."
        self.following.setText(text)
        self.following.setToolTip(tip)
        self.following.setVisible(bool(snapshot.sources) and not snapshot.loading)

    def _toggle_following(self) -> None:
        if any(source.cancelled for source in self._bench.snapshot.sources):
            self._bench.session.refresh()
        else:
            self._bench.follow(not self._bench.following)


def _age(seconds: float) -> str:
    return "just now" if seconds < 2 else f"{seconds:.0f} s ago" if seconds < 60 else f"{seconds // 60:.0f} min ago"
