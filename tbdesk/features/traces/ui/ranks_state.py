"""The ranks that are open. They are read a few at a time once a panel that compares them is in view."""

from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QComboBox

from tbdesk.features.traces.files import TraceFile, has_several_ranks
from tbdesk.features.traces.ranks.choices import CHOICES, RankChoices
from tbdesk.features.traces.ranks.heat import heat_tables
from tbdesk.features.traces.ranks.reading import next_batch, possible_ranks, summarised
from tbdesk.features.traces.ranks.run import RankRun, SummarisedFile, rank_runs
from tbdesk.features.traces.ui.required import RequiredTraces
from tbdesk.model.text import counted
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.value_chooser import ValueChooser
from tbdesk.workspace.charts import PanelView

_Version = tuple[str, int, int]


def _version(file: TraceFile) -> _Version:
    return file.path, file.size, file.modified_ns


def _prepared(files: dict[str, SummarisedFile]) -> dict[str, RankRun]:
    runs = rank_runs(files)
    for run in runs.values():
        heat_tables(run)
    return runs


class RanksState(QObject):
    changed = Signal()

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._context = context
        self._required = context.shared(RequiredTraces)
        self._task = LatestTaskRunner(self)
        self._viewers: set[str] = set()
        self._summaries: dict[_Version, SummarisedFile] = {}
        self._compared: dict[str, _Version] = {}
        """The files that the latest runs were, or are being, made from."""
        self.choices = RankChoices()
        self.has_ranks = False
        self.runs: dict[str, RankRun] = {}
        self.empty_message = ""
        context.data_changed.connect(self._update)
        context.keep_panel_view(CHOICES, lambda: PanelView(choices=self.choices.stored()), self._restore)
        self._update()

    @property
    def run_name(self) -> str:
        return self.choices.run_among(self.runs)

    @property
    def run(self) -> RankRun | None:
        """None until every rank has been read."""
        return self.runs.get(self.run_name)

    def choose(self, **changes: Any) -> None:
        """Changes fields of `choices`."""
        self.choices = self.choices._replace(**changes)
        self._context.note_view_change()
        self.changed.emit()

    def watch(self, viewer: str, is_in_view: bool) -> None:
        if is_in_view == (viewer in self._viewers):
            return
        self._viewers ^= {viewer}
        if is_in_view:  # A file that could not be read gets another try, as its host may be back.
            self._summaries = {version: file for version, file in self._summaries.items() if file.is_readable}
        self._update()

    def run_chooser(self) -> QComboBox:
        """The box is hidden unless there are several runs."""

        def fill() -> None:
            box.offer({name: f"Run: {name}" for name in self.runs}, self.run_name)
            box.setHidden(len(self.runs) < 2)

        box = ValueChooser[str]("Run", lambda name: self.choose(run=name), 24)
        box.hide()
        self.changed.connect(fill)
        QTimer.singleShot(0, box, fill)
        return box

    def _restore(self, view: PanelView) -> None:
        if (choices := RankChoices.from_stored(view.choices)) != self.choices:
            self.choices = choices
            self.changed.emit()

    def _update(self) -> None:
        snapshot = self._context.snapshot
        before = self.has_ranks, self.runs, self.empty_message
        self.has_ranks = has_several_ranks(snapshot)
        files = possible_ranks(snapshot) if self.has_ranks else {}
        versions = {name: _version(file) for name, file in files.items()}
        self._summaries = {
            version: self._summaries[version] for version in versions.values() if version in self._summaries
        }
        for name, file in files.items():
            state, known = snapshot.required.get(file.path), self._summaries.get(versions[name])
            if state and state.is_done and (known is None or (file.trace and not known.is_readable)):
                self._summaries[versions[name]] = summarised(file)
                self._compared.pop(name, None)
        if any(name not in files for run in self.runs.values() for name in run.trace_names):
            self.runs = {}

        unread = [file for name, file in files.items() if versions[name] not in self._summaries]
        # Scalars are read first, so traces wait until loading has ended.
        is_needed = bool(self._viewers) and not snapshot.loading
        self._required.require("ranks", [file.path for file in next_batch(unread)] if is_needed else [])
        if unread or not files:
            self._task.cancel()
            self._compared = {}
        elif is_needed and versions != self._compared:
            self._compared = versions
            summaries = {name: self._summaries[version] for name, version in versions.items()}
            self._task.run(partial(_prepared, summaries), self._show)
        if unread or not self._task.idle:
            self.empty_message = f"Reading {counted(len(files), 'trace')}… {len(files) - len(unread):,} done"
        if before != (self.has_ranks, self.runs, self.empty_message):
            self.changed.emit()

    def _show(self, runs: dict[str, RankRun]) -> None:
        self.runs = runs
        self.empty_message = "No rank could be read. The Problems panel says why."
        self.changed.emit()
