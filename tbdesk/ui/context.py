"""A panel's interface to the rest of the program. Only the GUI thread may use it."""

from collections.abc import Callable, Collection, Hashable
from typing import TYPE_CHECKING, Protocol, TypeVar

from PySide6.QtCore import QObject, SignalInstance

from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.selection import RunSelection
from tbdesk.ui.gui_steps import GuiStepQueue
from tbdesk.ui.linked import LinkedState
from tbdesk.ui.options import OptionsHandle
from tbdesk.ui.tasks import TaskQueue
from tbdesk.ui.theme import Theme
from tbdesk.workspace.charts import PanelView

if TYPE_CHECKING:
    from tbdesk.ui.panels.sections import SectionSource

Shared = TypeVar("Shared", bound=QObject)


class PanelContext(Protocol):
    """Each feature has one context, which all of its panels share."""

    data_changed: SignalInstance
    theme_changed: SignalInstance
    selection_changed: SignalInstance
    following_changed: SignalInstance

    selection: RunSelection
    """Which runs are shown, and in which colours. Change it only through `select`."""
    linked: LinkedState
    options: OptionsHandle
    """The options of this feature."""
    tasks: TaskQueue
    """Runs work that writes files. The program waits for this work before it exits."""
    gui_steps: GuiStepQueue

    @property
    def snapshot(self) -> Snapshot: ...

    @property
    def theme(self) -> Theme: ...

    @property
    def is_following(self) -> bool:
        """False while the user has paused the reading of new data."""

    @property
    def load_rules(self) -> LoadRules: ...

    def set_load_rules(self, rules: LoadRules) -> None: ...

    def select(self, change: Callable[[RunSelection], object]) -> None:
        """Changes the selection, and tells all panels. Thousands of runs are filtered, sorted and grouped later."""

    def require(self, paths: Collection[str]) -> None:
        """Asks the loader to read these on-demand files, instead of those that this feature asked for before."""

    def report_problems(self, key: Hashable, problems: tuple[Problem, ...]) -> None:
        """Lists what is wrong with a value of a run that is read only when it is shown.

        They replace those of the same `key`, and stay in the Problems panel while their file is open.
        """

    def notify(self, message: str) -> None:
        """Shows a message in the status bar for a few seconds."""

    def show_panel(self, name: str) -> None:
        """Brings a panel to the front."""

    def shared(self, make: Callable[["PanelContext"], Shared]) -> Shared:
        """Returns the one object that `make` builds for all of the feature's panels."""

    def added_sections(self, panel: str) -> list["SectionSource"]:
        """Builds the sources of the charts that other features add to this panel."""

    def keep_panel_view(self, panel: str, read: Callable[[], PanelView], write: Callable[[PanelView], object]) -> None:
        """Makes a panel's zoom and folding part of the workspace."""

    def note_view_change(self) -> None:
        """Call this when the `read` that was given to `keep_panel_view` would return something new."""

    def end_undo_step(self) -> None:
        """Makes the next change a separate step to undo, however soon it comes."""

    def toggle_wide_side(self) -> None:
        """Widens the side docks, or narrows them again."""
