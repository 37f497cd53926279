"""The two sides that are compared. Their traces are read a few at a time, and only their costs are kept."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from tbdesk.features.traces.comparison.changes import ComparisonError, TraceComparison, compare
from tbdesk.features.traces.comparison.costs import CostedTrace, costed
from tbdesk.features.traces.comparison.sides import Side, chosen_sides, sides_in
from tbdesk.features.traces.files import TraceFile, traces_in
from tbdesk.features.traces.ranks.reading import next_batch
from tbdesk.features.traces.ui.required import RequiredTraces
from tbdesk.model.text import counted
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner

_Version = tuple[str, str, int, int]
"""A trace's name, path, size and time of change."""
_Costs = dict[_Version, CostedTrace | None]
"""None stands for a file that cannot be read."""


def _versions(side: Side) -> dict[_Version, TraceFile]:
    return {(name, file.path, file.size, file.modified_ns): file for name, file in side.items()}


def _costs_of(files: dict[_Version, TraceFile]) -> _Costs:
    return {
        version: costed(version[0], file.path, file.trace) if file.trace else None for version, file in files.items()
    }


def _compared(before: list[CostedTrace | None], after: list[CostedTrace | None]) -> TraceComparison | str:
    """Returns the comparison, or says why there is none."""
    try:
        comparison = compare(list(filter(None, before)), list(filter(None, after)))
    except ComparisonError as error:
        return f"The traces cannot be compared: {error}."
    if unread := (before + after).count(None):
        comparison.notes.append(f"{counted(unread, 'file')} cannot be read; see Problems")
    return comparison


class ComparisonState(QObject):
    changed = Signal()

    def __init__(self, context: PanelContext, parent: QObject) -> None:
        super().__init__(parent)
        self.sides: dict[str, Side] = {}
        self.chosen: tuple[str, ...] = ()
        """The names of the sides that the user chose, if any."""
        self.names: tuple[str, str] | None = None
        """The names of the sides before and after."""
        self.comparison: TraceComparison | None = None
        self.empty_message = ""
        self._context = context
        self._required = context.shared(RequiredTraces)
        self._task = LatestTaskRunner(self)
        self._is_in_view = self._is_working = False
        self._costs: _Costs = {}
        self._compared: tuple[list[_Version], list[_Version]] | None = None
        context.data_changed.connect(self._update)

    def set_in_view(self, is_in_view: bool) -> None:
        if is_in_view and not self._is_in_view and None in self._costs.values():
            # A file that could not be read gets another try, as its host may be back.
            self._costs = {version: cost for version, cost in self._costs.items() if cost}
            self._compared = None
        self._is_in_view = is_in_view
        self._update()

    def choose(self, names: tuple[str, ...]) -> None:
        self.chosen = names
        self._update()

    def _update(self) -> None:
        if not self._is_in_view:
            self._required.require("comparison", [])
            return
        before = list(self.sides), self.names, self.empty_message
        self.sides = sides_in(traces_in(self._context.snapshot))
        names = chosen_sides(self.sides, self.chosen)
        if names != self.names:
            self.names, self.comparison, self._compared = names, None, None
        if names is None:
            self._required.require("comparison", [])
            self.empty_message = "Open two traces, or two folders of ranks, to compare them."
        elif not self._is_working:
            self._take_next_step(names)
        if before != (list(self.sides), self.names, self.empty_message):
            self.changed.emit()

    def _take_next_step(self, names: tuple[str, str]) -> None:
        snapshot = self._context.snapshot
        before, after = (_versions(self.sides[name]) for name in names)
        wanted = before | after
        unread = {version: file for version, file in wanted.items() if version not in self._costs}
        # Scalars are read first, so the traces wait until loading has ended.
        is_waiting = snapshot.loading and not snapshot.required
        paths = set() if is_waiting else {file.path for file in next_batch(unread.values())}
        self._required.require("comparison", paths)
        done = {path for path in paths if path in snapshot.required and snapshot.required[path].is_done}
        if unread:
            self.empty_message = f"Reading the traces… {len(wanted) - len(unread):,} of {len(wanted):,}"
            if ready := {version: file for version, file in unread.items() if file.path in done}:
                self._is_working = True
                self._task.run(partial(_costs_of, ready), self._keep_costs)
        elif (list(before), list(after)) != self._compared:
            self._compared = list(before), list(after)
            self._is_working = True
            old, new = ([self._costs[version] for version in side] for side in (before, after))
            self._task.run(partial(_compared, old, new), partial(self._show, names))

    def _keep_costs(self, costs: _Costs) -> None:
        """The costs of files that have changed or gone are dropped."""
        current = _versions(traces_in(self._context.snapshot))
        self._costs = {version: cost for version, cost in (self._costs | costs).items() if version in current}
        self._is_working = False
        self._update()

    def _show(self, names: tuple[str, str], result: TraceComparison | str) -> None:
        self._is_working = False
        if names == self.names:
            self.comparison, self.empty_message = (None, result) if isinstance(result, str) else (result, "")
            self.changed.emit()
        self._update()
