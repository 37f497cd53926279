"""The chosen trace. The loader reads it once a panel that shows it is in view."""

import posixpath
import re
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QComboBox

from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.analysis.verdict import verdict_of
from tbdesk.features.traces.figures.device_charts import busy_series, queue_series
from tbdesk.features.traces.figures.rows import thread_rows
from tbdesk.features.traces.files import TraceFile, TraceFolder, traces_in
from tbdesk.features.traces.ui.required import RequiredTraces
from tbdesk.ui import widgets
from tbdesk.ui.charts.group import SharedAxis
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.value_chooser import ValueChooser


def trace_label(name: str, rank: int | None) -> str:
    """Keeps the end of the name, since that is where workers and cycles differ."""
    name = re.sub(r"(\.(pt|trace|json|gz|xplane|pb)){1,4}$", "", name).replace("plugins/profile/", "")
    name = name if len(name) <= 42 else f"{name[:12]}…{name[-29:]}"
    return name if rank is None else f"Rank {rank} · {name}"


def _in_order_of_rank(files: dict[str, TraceFile]) -> dict[str, TraceFile]:
    """The names of a run's files seldom follow its ranks. The folders keep their order."""
    folders = {folder: place for place, folder in enumerate(dict.fromkeys(map(posixpath.dirname, files)))}
    return dict(sorted(files.items(), key=lambda item: (folders[posixpath.dirname(item[0])], item[1].rank or 0)))


def _prepared(trace: Trace) -> Trace:
    """Fills the caches that the charts need. This is too slow for the GUI thread."""
    for prepare in (verdict_of, queue_series, busy_series, thread_rows):
        prepare(trace)
    return trace


class TraceState(QObject):
    changed = Signal()
    replaced = Signal()
    """Emitted when another file replaces the file that was shown."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._context = context
        self._required = context.shared(RequiredTraces)
        self._prepare_task = LatestTaskRunner(self)
        self._viewers: set[str] = set()
        self._required_path: str | None = None
        self._latest_trace: Trace | None = None
        """The newest version that the loader has read. It becomes `trace` once it has been prepared."""
        self.files: dict[str, TraceFile] = {}
        self.name = ""
        self.trace: Trace | None = None
        self.empty_message = ""
        self.time_axis = SharedAxis(self)
        context.options.changed.connect(self._update)
        context.data_changed.connect(self._update)
        self._update()

    def watch(self, panel: str, is_in_view: bool) -> None:
        if is_in_view:
            self._viewers.add(panel)
        else:
            self._viewers.discard(panel)
        self._update()

    def chooser(self, prefix: str = "") -> QComboBox:
        """The box is hidden unless there are several traces."""

        def fill() -> None:
            box.offer({name: prefix + trace_label(name, file.rank) for name, file in self.files.items()}, self.name)
            box.setToolTip(widgets.tooltip(self.name))
            box.setHidden(len(self.files) < 2)

        box = ValueChooser("Trace", self.choose, 42)
        box.setMinimumWidth(120)
        box.hide()
        self.changed.connect(fill)
        QTimer.singleShot(0, box, fill)
        return box

    def choose(self, name: str) -> None:
        if name != self.name:
            self.replaced.emit()
            self._context.options.set(name)

    def _update(self) -> None:
        snapshot = self._context.snapshot
        before = list(self.files), self.name, self.trace, self.empty_message
        known_paths = {file.path for file in self.files.values()}
        self.files = _in_order_of_rank(traces_in(snapshot))
        if dropped := self._dropped_trace(known_paths):
            self.replaced.emit()
            self._context.options.set(dropped)
        self.name = self._chosen_name()
        file = self.files.get(self.name)

        if file is None or file.path != self._required_path:
            self._prepare_task.cancel()
            self.trace = self._latest_trace = None
            # Scalars are read first, so a trace waits until loading has ended.
            self._required_path = file.path if file and self._viewers and not snapshot.loading else None
            if self._required_path and not self._context.gui_steps.idle:
                # The panel of the scalars may be about to come to the front, and then the trace is not needed.
                self._required_path = None
                self._context.gui_steps.enqueue(self._update)
            self._required.require("chosen trace", [self._required_path] if self._required_path else [])
        if file and self._required_path and file.trace is not self._latest_trace:
            self._latest_trace = file.trace
            if file.trace:
                self._prepare_task.run(partial(_prepared, file.trace), self._show, supersedes=False)
            else:
                self._prepare_task.cancel()
                self.trace = None
        self.empty_message = "" if self.trace else self._empty_message_for(file)
        if before != (list(self.files), self.name, self.trace, self.empty_message):
            self.changed.emit()

    def _dropped_trace(self, known_paths: set[str]) -> str:
        """Returns the name of a trace of the newest source, if that source has just been opened."""
        sources = self._context.snapshot.sources
        if not self.trace or not sources:
            return ""
        folders = (dataset for dataset in sources[-1].datasets if isinstance(dataset, TraceFolder))
        paths = {file.path for folder in folders for file in folder.files}
        if not paths.isdisjoint(known_paths):
            return ""
        return next((name for name, file in self.files.items() if file.path in paths), "")

    def _chosen_name(self) -> str:
        """A file that appears later, such as the profiler's next cycle, does not replace the one in view."""
        stored: str = self._context.options.get()
        if stored in self.files:
            return stored
        for name, file in self.files.items():
            if file.path == self._required_path:
                return name
        names = list(self.files)
        return names[0] if names else ""

    def _empty_message_for(self, file: TraceFile | None) -> str:
        if file is None:
            return "These logs contain no profiler trace."
        state = self._context.snapshot.required.get(file.path)
        if state and state.is_done and state.problems and file.trace is None:
            return f"{state.problems[-1].path} {state.problems[-1].message}"
        if state and state.progress:
            return f"Reading {self.name}… {state.progress:.0%}"
        return f"Reading {self.name}…"

    def _show(self, trace: Trace) -> None:
        self.trace, self.empty_message = trace, ""
        self.changed.emit()
