"""The PanelContext of one feature: the part of the workbench that its panels may use."""

from collections.abc import Callable, Collection, Hashable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import SignalInstance

from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.selection import RunSelection
from tbdesk.ui.context import PanelContext, Shared
from tbdesk.ui.gui_steps import GuiStepQueue
from tbdesk.ui.linked import LinkedState
from tbdesk.ui.options import OptionsHandle
from tbdesk.ui.panels.sections import SectionSource
from tbdesk.ui.tasks import TaskQueue
from tbdesk.ui.theme import Theme
from tbdesk.workspace.charts import PanelView

if TYPE_CHECKING:
    from tbdesk.app.workbench import Workbench


class FeatureContext:
    """Implements PanelContext. See ui/context.py for what each member does."""

    def __init__(self, workbench: "Workbench", feature: str, options: OptionsHandle) -> None:
        self._workbench = workbench
        self._feature = feature
        self._shared: dict[object, Any] = {}
        self.data_changed: SignalInstance = workbench.data_changed
        self.theme_changed: SignalInstance = workbench.theme_changed
        self.selection_changed: SignalInstance = workbench.selection_changed
        self.following_changed: SignalInstance = workbench.following_changed
        self.selection: RunSelection = workbench.selection
        self.linked: LinkedState = workbench.linked
        self.options = options
        self.tasks: TaskQueue = workbench.tasks
        self.gui_steps: GuiStepQueue = workbench.gui_steps

    @property
    def snapshot(self) -> Snapshot:
        return self._workbench.snapshot

    @property
    def theme(self) -> Theme:
        return self._workbench.theme

    @property
    def is_following(self) -> bool:
        return self._workbench.following

    @property
    def load_rules(self) -> LoadRules:
        return self._workbench.load_rules

    def set_load_rules(self, rules: LoadRules) -> None:
        self._workbench.set_load_rules(rules)

    def select(self, change: Callable[[RunSelection], object]) -> None:
        self._workbench.select(change)

    def require(self, paths: Collection[str]) -> None:
        self._workbench.require(self._feature, paths)

    def report_problems(self, key: Hashable, problems: tuple[Problem, ...]) -> None:
        self._workbench.report_problems((self._feature, key), problems)

    def notify(self, message: str) -> None:
        self._workbench.announced.emit(message)

    def show_panel(self, name: str) -> None:
        self._workbench.show_panel_requested.emit(name)

    def shared(self, make: Callable[[PanelContext], Shared]) -> Shared:
        if make not in self._shared:
            self._shared[make] = make(self)
            self._shared[make].setParent(self._workbench)
        shared: Shared = self._shared[make]
        return shared

    def added_sections(self, panel: str) -> list[SectionSource]:
        return self._workbench.section_sources(panel)

    def keep_panel_view(self, panel: str, read: Callable[[], PanelView], write: Callable[[PanelView], object]) -> None:
        self._workbench.views.register_panel(panel, read, write)

    def note_view_change(self) -> None:
        self._workbench.views.changed.emit()

    def end_undo_step(self) -> None:
        self._workbench.views.end_step()

    def toggle_wide_side(self) -> None:
        self._workbench.wide_side_toggled.emit()
