"""The PanelContext of one feature: the part of the workbench that its panels may use."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import SignalInstance

from tbdesk.model.load_rules import LoadRules
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import RunLister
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
    """ui/context.py explains each member."""

    def __init__(self, bench: "Workbench", feature: str, options: OptionsHandle) -> None:
        self._bench = bench
        self._feature = feature
        self._shared: dict[object, Any] = {}
        self.data_changed: SignalInstance = bench.data_changed
        self.theme_changed: SignalInstance = bench.theme_changed
        self.selection_changed: SignalInstance = bench.selection_changed
        self.selection: RunSelection = bench.selection
        self.run_lister: RunLister = bench.lister
        self.linked: LinkedState = bench.linked
        self.options = options
        self.tasks: TaskQueue = bench.tasks
        self.gui_steps: GuiStepQueue = bench.gui_steps

    @property
    def snapshot(self) -> Snapshot:
        return self._bench.snapshot

    @property
    def theme(self) -> Theme:
        return self._bench.theme

    @property
    def load_rules(self) -> LoadRules:
        return self._bench.scope

    def set_load_rules(self, rules: LoadRules) -> None:
        self._bench.set_scope(rules)

    def select(self, change: Callable[[RunSelection], object]) -> None:
        self._bench.select(change)

    def require(self, paths: Collection[str]) -> None:
        self._bench.require(self._feature, paths)

    def notify(self, message: str) -> None:
        self._bench.announced.emit(message)

    def shared(self, make: Callable[[PanelContext], Shared]) -> Shared:
        if make not in self._shared:
            self._shared[make] = make(self)
            self._shared[make].setParent(self._bench)
        shared: Shared = self._shared[make]
        return shared

    def added_sections(self, panel: str) -> list[SectionSource]:
        return self._bench.section_sources(panel)

    def keep_panel_view(self, panel: str, read: Callable[[], PanelView], write: Callable[[PanelView], object]) -> None:
        self._bench.views.keep_panel(panel, read, write)

    def note_view_change(self) -> None:
        self._bench.views.changed.emit()

    def end_undo_step(self) -> None:
        self._bench.views.end_step()

    def toggle_wide_side(self) -> None:
        self._bench.widening_requested.emit()
