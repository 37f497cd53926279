"""What the Jobs and Throughput panels share: the policies, the options, the selected job and the time axis."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from tbdesk.features.jobs.analysis.policies import Policy, policies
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
        """A job's key."""
        self.time_axis = SharedAxis(self)
        context.options.changed.connect(self._apply_options)
        context.data_changed.connect(self._take_data)
        self._take_data()

    def is_shown(self, policy: Policy) -> bool:
        return self.options.ticked.get(policy.key, not policy.is_input or len(self.policies) == 1)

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

    def fill_menu(self, offered: Callable[[Policy], object], menu: QMenu) -> None:
        def tick(key: str, ticked: bool) -> None:
            self.change(ticked={**self.options.ticked, key: ticked})

        own = list(filter(offered, self.policies))
        for policy in own:
            widgets.add_switch(menu, widgets.caption(policy.label), self.is_shown(policy), partial(tick, policy.key))
        menu.addSeparator()
        for text, ticked in (("Show &All", True), ("&Hide All", False)):
            everyone = {**self.options.ticked, **{policy.key: ticked for policy in own}}
            menu.addAction(text, partial(self.change, ticked=everyone))

    def _take_data(self) -> None:
        if (found := policies(self._context.snapshot.settled())) == self.policies:
            return
        if self.policies and {one.key for one in found}.isdisjoint(one.key for one in self.policies):
            self.options = replace(self.options, filter="", order=None, descending=False, ticked={})
            self._context.options.set(self.options)
            self.time_axis.set_limits(Limits())
            self.select(None)
        self.policies = found
        self.changed.emit()
