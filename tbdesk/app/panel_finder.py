"""Finds the features' panels that have data, and imports them. Both are slow, so they are done off the GUI thread."""

import time
from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from tbdesk.feature_spec import Feature, Lazy
from tbdesk.model.pacing import paced
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.latest_task import LatestTaskRunner

_FIRST_CHARTS_SECONDS = 0.2


class PanelFinder(QObject):
    """At a launch, the panels behind the first main panel are postponed, so that its charts are drawn sooner."""

    postponed_ready = Signal()

    def __init__(self, features: Sequence[Feature], parent: QObject) -> None:
        super().__init__(parent)
        self._panels = [panel for feature in features for panel in feature.panels]
        self._sections = [section for feature in features for section in feature.sections]
        self._latest: tuple[object, frozenset[str]] = None, frozenset()
        self._importer = LatestTaskRunner(self)
        self.postponed: frozenset[str] = frozenset()

    def names_to_show(self, snapshot: Snapshot) -> frozenset[str]:
        """Only the GUI thread may call this. If panels are left out, `postponed_ready` follows."""
        if self.postponed and self._importer.idle:
            self._importer.run(partial(self._import_later, self.postponed), lambda _: self._end_postponing())
        return self._names_with_data(snapshot) - self.postponed

    def prepare(self, snapshot: Snapshot) -> None:
        """Runs on the loader's thread, before the window gets the snapshot."""
        names = self._names_with_data(snapshot)
        first = next(panel for panel in self._panels if not panel.at_side)
        is_launch = not any(panel.widget.is_imported for panel in self._panels if not panel.at_side)
        if is_launch and first.name in names:
            self.postponed = names - {panel.name for panel in self._panels if panel.at_side or panel is first}
        self._import(names - self.postponed)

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

    def _import(self, names: Collection[str]) -> None:
        parts: list[Lazy] = [panel.widget for panel in self._panels if panel.name in names]
        parts += [section.source for section in self._sections if section.panel in names]
        for part in paced(parts, at_once=1):
            part.load()

    def _import_later(self, names: Collection[str]) -> None:
        time.sleep(_FIRST_CHARTS_SECONDS)
        self._import(names)

    def _end_postponing(self) -> None:
        self.postponed = frozenset()
        self.postponed_ready.emit()
