"""Finds the features' panels that have data, and prepares them. Both are slow, so they are done off the GUI thread."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from tbdesk.feature_spec import Feature, Lazy
from tbdesk.model.pacing import paced
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.latest_task import LatestTaskRunner

_FIRST_CHARTS_SECONDS = 0.5


class PanelFinder(QObject):
    """When tbdesk starts on a folder of runs, the panels behind Scalars wait, so that its charts are drawn sooner."""

    waiting_ended = Signal()

    def __init__(self, features: Sequence[Feature], parent: QObject) -> None:
        super().__init__(parent)
        self._features = features
        self._panels = [panel for feature in features for panel in feature.panels]
        self._sections = [section for feature in features for section in feature.sections]
        self._latest: tuple[object, frozenset[str]] = None, frozenset()
        self._first = next(panel for panel in self._panels if not panel.at_side)
        self._early_names = {panel.name for panel in self._panels if panel.at_side or panel is self._first}
        self._runner = LatestTaskRunner(self)
        self._is_launch = not self._first.widget.is_imported
        self._lock = threading.Lock()
        """Keeps the loader's thread and the task that ends the wait from preparing at the same time."""
        self._partly_prepared: Snapshot | None = None
        """The latest snapshot for which only Scalars and the side panels were prepared."""
        self.others_wait = False
        """Whether the other panels are still held back. It is set under the lock, and the GUI thread only reads it."""

    def expect(self, name: str) -> None:
        """Call before opening a workspace that has this panel in front. If it is not the first, no panel waits."""
        if name != self._first.name and not self.others_wait:
            self._is_launch = False

    def names_to_show(self, snapshot: Snapshot) -> frozenset[str]:
        """Only the GUI thread may call this. If panels are left out, `waiting_ended` follows."""
        names = self._names_with_data(snapshot)
        if not self.others_wait:
            return names
        if self._runner.idle and (self._first.name in names or not snapshot.loading):
            self._runner.run(self._prepare_the_others, lambda _: self.waiting_ended.emit())
        return names & self._early_names

    def prepare(self, snapshot: Snapshot) -> None:
        """Runs on the loader's thread, before the window gets the snapshot."""
        with self._lock:
            names = self._names_with_data(snapshot)
            if self._is_launch and names:
                self.others_wait = self._first.name in names or bool(snapshot.loading and snapshot.runs)
                self._is_launch = self.others_wait
            self._partly_prepared = snapshot if self.others_wait else None
            self._prepare(snapshot, self._early_names if self.others_wait else None)

    def _prepare_the_others(self) -> None:
        time.sleep(_FIRST_CHARTS_SECONDS)
        with self._lock:
            if self._partly_prepared:
                self._prepare(self._partly_prepared, None)
            self._partly_prepared = None
            self._is_launch = self.others_wait = False

    def _prepare(self, snapshot: Snapshot, only: set[str] | None) -> None:
        """Preparing only saves time, so errors are ignored. Code that needs the result gets the same error again."""
        for feature in self._features:
            if feature.prepare and (only is None or any(panel.name in only for panel in feature.panels)):
                with suppress(Exception):
                    feature.prepare(snapshot)
        names = {name for name in self._names_with_data(snapshot) if only is None or name in only}
        if only:  # Runs have been found, so Scalars is imported while their first points are read.
            names.add(self._first.name)
        parts: list[Lazy] = [panel.widget for panel in self._panels if panel.name in names]
        parts += [section.source for section in self._sections if section.panel in names]
        for part in paced(parts, at_once=1):
            with suppress(Exception):
                part.load()

    def _names_with_data(self, snapshot: Snapshot) -> frozenset[str]:
        """Any thread may call this. If runs have only grown since the last call, the answer is the same."""
        inputs = snapshot.outline, snapshot.problems, snapshot.notes, snapshot.required
        latest_inputs, names = self._latest
        if inputs != latest_inputs:
            conditions = [(panel.name, panel.has_data) for panel in self._panels]
            conditions += [(section.panel, section.has_data) for section in self._sections]
            names = frozenset(name for name, has_data in paced(conditions, at_once=1) if has_data(snapshot))
            self._latest = inputs, names
        return names
