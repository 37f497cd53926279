"""Finds the features' panels that have data. Asking one may take a pass over all runs, so it is done ahead."""

from collections.abc import Sequence

from tbdesk.feature_spec import Feature, Lazy
from tbdesk.model.pacing import paced
from tbdesk.model.snapshot import Snapshot


class PanelFinder:
    def __init__(self, features: Sequence[Feature]) -> None:
        self._panels = [panel for feature in features for panel in feature.panels]
        self._sections = [section for feature in features for section in feature.sections]
        self._latest: tuple[object, frozenset[str]] = None, frozenset()

    def names_with_data(self, snapshot: Snapshot) -> frozenset[str]:
        """Any thread may call this. If runs have only grown since the last call, the answer is the same."""
        inputs = snapshot.outline, snapshot.problems, snapshot.notes, snapshot.required
        latest_inputs, names = self._latest
        if inputs != latest_inputs:
            conditions = [(panel.name, panel.has_data) for panel in self._panels]
            conditions += [(section.panel, section.has_data) for section in self._sections]
            names = frozenset(name for name, has_data in paced(conditions, at_once=1) if has_data(snapshot))
            self._latest = inputs, names
        return names

    def prepare(self, snapshot: Snapshot) -> None:
        """Runs on the loader's thread. It also imports the panels' modules, which would stall the GUI thread."""
        names = self.names_with_data(snapshot)
        parts: list[Lazy] = [panel.widget for panel in self._panels if panel.name in names]
        parts += [section.source for section in self._sections if section.panel in names]
        for part in paced(parts, at_once=1):
            part.load()
