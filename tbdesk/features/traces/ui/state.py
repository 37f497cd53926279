"""The chosen trace. It is read, off the GUI thread, once a panel that shows it is in view."""

import re
import threading

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QComboBox

from tbdesk.app.workbench import Workbench
from tbdesk.features.traces.analysis.steps import verdict_on
from tbdesk.features.traces.analysis.trace import Trace, load_trace
from tbdesk.features.traces.figures.charts import busy_levels, queue_levels
from tbdesk.features.traces.files import TraceFile, TraceFolder, traces_in
from tbdesk.features.traces.model import Abandoned, TraceError
from tbdesk.model.problem import Problem
from tbdesk.storage.errors import Unreachable
from tbdesk.ui import widgets
from tbdesk.ui.charts.group import SharedAxis
from tbdesk.ui.latest_task import LatestTaskRunner


def _shortened(name: str) -> str:
    """Workers and cycles differ at the end, before the suffixes."""
    name = re.sub(r"(\.(pt|trace|json|gz|xplane|pb)){1,4}$", "", name).replace("plugins/profile/", "")
    return name if len(name) <= 42 else f"{name[:12]}…{name[-29:]}"


class _TraceReading:
    def __init__(self, file: TraceFile) -> None:
        self.file, self.share, self.abandoned = file, 0.0, threading.Event()
        self.was_cut_off = False

    def _report(self, done: int, total: int) -> None:
        self.share = done / max(1, total)
        if self.abandoned.is_set():
            raise Abandoned

    def run(self) -> Trace | Problem:
        """Or why it cannot be read. Not for the GUI thread."""
        try:
            trace = load_trace(self.file, self._report)
            for prepare in (verdict_on, queue_levels, busy_levels):
                self._report(1, 1)
                prepare(trace)
        except (TraceError, Abandoned) as error:
            self.was_cut_off = isinstance(error.__context__, Unreachable)
            return Problem(self.file.path, f"cannot be read: {error}")
        return trace


class TraceState(QObject):
    changed = Signal()
    replaced = Signal()
    """Another file takes the place of the one that was shown."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench, self._latest, self._chosen = bench, LatestTaskRunner(self), ""
        self._reading: _TraceReading | None = None
        self._viewers: set[str] = set()
        self._problems: dict[TraceFile, list[Problem]] = {}
        self.files: dict[str, TraceFile] = {}
        self.name = self.empty_message = ""
        self.trace: Trace | None = None
        self.time_axis = SharedAxis(self)
        self._ticks = QTimer(self, interval=250)
        self._ticks.timeout.connect(self._tell_progress)
        self._again = QTimer(self, singleShot=True, interval=5000)
        self._again.timeout.connect(self._try_again)
        bench.views.keep("trace", lambda: self._chosen, self._restore)
        bench.data_changed.connect(self._update)
        bench.closing.connect(self._abandon)

    @classmethod
    def of(cls, bench: Workbench) -> "TraceState":
        state: TraceState = bench.choices.get(cls) or bench.choices.setdefault(cls, cls(bench))
        return state

    @property
    def idle(self) -> bool:
        return self._latest.idle

    def watch(self, panel: str, is_in_view: bool) -> None:
        (self._viewers.add if is_in_view else self._viewers.discard)(panel)
        self._update()

    def chooser(self, prefix: str = "") -> QComboBox:
        """It shows itself when there is a choice."""

        def fill() -> None:
            widgets.offer(
                box,
                [prefix + _shortened(name) for name in self.files],
                list(self.files).index(self.name) if self.files else -1,
            )
            box.setToolTip(widgets.tooltip(self.name))
            box.setHidden(len(self.files) < 2)

        box = widgets.chooser("Trace", lambda index: self.choose(list(self.files)[index]), 36)
        box.setMinimumWidth(120)
        box.hide()
        self.changed.connect(fill)
        QTimer.singleShot(0, box, fill)
        return box

    def choose(self, name: str) -> None:
        if name != self.name:
            self.replaced.emit()
            self._restore(name)
            self._bench.views.changed.emit()

    def _restore(self, name: str) -> None:
        self._chosen = name
        self._update()

    def _update(self) -> None:
        before, snapshot = (self.files, self.name, self.trace, self.empty_message), self._bench.snapshot
        known, self.files = {file.path for file in self.files.values()}, traces_in(snapshot)
        if self.trace and snapshot.sources:  # What was just dropped is what the user wants to see.
            folders = (one for one in snapshot.sources[-1].datasets if isinstance(one, TraceFolder))
            if (last := {file.path for folder in folders for file in folder.files}) and last.isdisjoint(known):
                self._chosen = next((name for name, file in self.files.items() if file.path in last), "")
                self.replaced.emit()
        if self._reading and self._chosen not in self.files:  # A new cycle must not push aside the one in view.
            self._chosen = next((name for name, one in self.files.items() if one.path == self._reading.file.path), "")
        self.name = next((name for name in (self._chosen, *self.files) if name in self.files), "")
        file, reading = self.files.get(self.name), self._reading
        if not file or not reading or file.path != reading.file.path:
            self._abandon()
            self.trace, self._reading, reading = None, None, None
            self.empty_message = f"Reading {self.name}…" if file else "These logs hold no profiler trace."
        # Scalars come first; and a file that grows is not begun again before it has been read once.
        if file and self._viewers and not snapshot.loading and (not reading or (file != reading.file and self.idle)):
            self._reading = _TraceReading(file)
            self._latest.run(self._reading.run, self._take)
            self._ticks.start()
        if before != (self.files, self.name, self.trace, self.empty_message):
            self.changed.emit()
        if self._problems:
            QTimer.singleShot(0, self, self._list_problems)  # Not from within the signal that it sends.

    def _list_problems(self) -> None:
        """A file's are kept while it is unchanged, or, if it is the one in view, until it has been read again."""
        files, shown = set(self.files.values()), self._reading and self._reading.file.path
        self._problems = {file: own for file, own in self._problems.items() if file in files or file.path == shown}
        self._bench.set_late_problems(tuple(problem for own in self._problems.values() for problem in own))

    def _tell_progress(self) -> None:
        if self._reading and not self.trace:
            self.empty_message = f"Reading {self.name}… {self._reading.share:.0%}"
            self.changed.emit()

    def _take(self, result: Trace | Problem) -> None:
        self._ticks.stop()
        if self._reading and self._reading.was_cut_off:
            self._again.start()
        self.trace, self.empty_message = (
            (None, f"{result.path} {result.message}") if isinstance(result, Problem) else (result, "")
        )
        if self._reading:
            file = self._reading.file
            self._problems = {known: own for known, own in self._problems.items() if known.path != file.path}
            self._problems[file] = (
                [result] if isinstance(result, Problem) else [Problem(file.path, one) for one in result.raw.troubles]
            )
        self.changed.emit()
        QTimer.singleShot(0, self, self._update)

    def _try_again(self) -> None:
        """The connection has its own back-off, and never repeats a failed login."""
        if self._bench.following and self._reading:
            self._chosen, self._reading = self.name, None
            self._update()
        else:
            self._again.start()

    def _abandon(self) -> None:
        self._ticks.stop()
        self._latest.cancel()
        self._again.stop()
        if not self._latest.idle:  # That file may hang.
            self._latest = LatestTaskRunner(self)
        if self._reading:
            self._reading.abandoned.set()
