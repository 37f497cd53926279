"""What the Jobs and Throughput panels share: the policies, the options, the selected job and the time axis."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from tbdesk.features.jobs.analysis.policies import Policy, compared, policies
from tbdesk.features.jobs.options import JobOptions
from tbdesk.ui import widgets
from tbdesk.ui.charts.group import SharedAxis
from tbdesk.ui.context import PanelContext
from tbdesk.workspace.charts import Limits


class JobState(QObject):
    changed = Signal()
    selection_changed = Signal()

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._context = context
        self.options: JobOptions = context.options.get()
        self.policies: list[Policy] = []
        self.selected: str | None = None
        """The key of the selected job."""
        self._source_paths: set[str] = set()
        """The sources that were open, even if still loading, when a policy last came or went."""
        self.time_axis = SharedAxis(self)
        context.options.changed.connect(self._apply_options)
        context.data_changed.connect(self._update_policies)
        self._update_policies()

    @property
    def compared(self) -> list[Policy]:
        return compared(self.policies, self.options.ticked)

    def change(self, **changes: Any) -> None:
        self._context.options.change(**changes)

    def _apply_options(self) -> None:
        if (options := self._context.options.get()) != self.options:
            self.options = options
            self.changed.emit()

    def select(self, key: str | None) -> None:
        if key != self.selected:
            self.selected = key
            self.selection_changed.emit()

    def fill_menu(self, is_listed: Callable[[Policy], object], menu: QMenu) -> None:
        def tick(key: str, ticked: bool) -> None:
            self.change(ticked={**self.options.ticked, key: ticked})

        shown = {policy.key for policy in self.compared}
        listed = list(filter(is_listed, self.policies))
        for policy in listed:
            widgets.add_switch(menu, widgets.caption(policy.label), policy.key in shown, partial(tick, policy.key))
        menu.addSeparator()
        for text, ticked in (("Show &All", True), ("&Hide All", False)):
            all_ticks = {**self.options.ticked, **{policy.key: ticked for policy in listed}}
            menu.addAction(text, partial(self.change, ticked=all_ticks))

    def _update_policies(self) -> None:
        new_policies = policies(self._context.snapshot.fully_loaded())
        if new_policies == self.policies:
            return
        if self.policies and {policy.key for policy in new_policies}.isdisjoint(policy.key for policy in self.policies):
            # These options belong to the logs that were closed.
            self.options = replace(self.options, filter="", order=None, descending=False, ticked={}, shows_usage=False)
            self.options = replace(self.options, since=None, until=None, gpu_capacity=None, cpu_capacity=None)
            self._context.options.set(self.options)
            self.time_axis.set_limits(Limits())
            self.select(None)
        old_keys = {policy.key for policy in self.policies}
        self.policies = new_policies
        if old_keys != {policy.key for policy in new_policies}:
            self._show_dropped_log([policy for policy in new_policies if policy.key not in old_keys])
        self.changed.emit()

    def _show_dropped_log(self, arrived: list[Policy]) -> None:
        """A cluster's log is not compared with an experiment. So if it is opened after one, its usage is shown."""
        known_paths = self._source_paths
        self._source_paths = {source.path for source in self._context.snapshot.sources}
        is_dropped = bool(known_paths) and not self._source_paths <= known_paths
        if is_dropped and arrived and all(one.is_accounting and one not in self.compared for one in arrived):
            self.options = replace(self.options, shows_usage=True, usage_of=arrived[0].key)
            self._context.options.set(self.options)
