"""What all panels share: the data, the user's choices, and signals for when they change."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from tbdesk.app.loader import Loader
from tbdesk.app.view_store import ViewStore
from tbdesk.features.media.options import MediaOptions
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import RunLister
from tbdesk.ui.gui_steps import GuiStepQueue
from tbdesk.ui.tasks import TaskQueue
from tbdesk.ui.theme import LIGHT, Theme
from tbdesk.workspace.answers import AnswerStore


class Workbench(QObject):
    data_changed = Signal()
    selection_changed = Signal()
    highlight_changed = Signal()
    step_changed = Signal()
    tags_changed = Signal()
    media_changed = Signal()
    theme_changed = Signal()
    following_changed = Signal()
    announced = Signal(str)
    """A passing message for the status bar."""
    closing = Signal()
    open_requested = Signal()
    close_requested = Signal(list)
    """With the paths of sources."""
    showing_requested = Signal(str, object)
    """With a panel's name, and the Source that it is to show."""
    widening_requested = Signal()
    """Of the side docks, or, if they are wide, the opposite."""
    arrival_expected = Signal()
    """The panel that fits the latest source may come to the front."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.snapshot = self._loaded = Snapshot()
        self._late_problems: tuple[Problem, ...] = ()
        self.lister = RunLister()
        self.selection = RunSelection(self.lister)
        self.views = ViewStore(self)
        self.views.keep(
            "runs", self.selection.view, lambda view: self.select(lambda selection: selection.restore(view))
        )
        self.selection_changed.connect(self.views.changed)
        self.step: int | None = None
        self.tags, self.media = "", MediaOptions()
        self.views.keep("step", lambda: self.step, self.set_step)
        self.views.keep("tags", lambda: self.tags, self.filter_tags)
        self.views.keep("media", lambda: self.media, lambda options: self.change_media(**vars(options)))
        for signal in (self.tags_changed, self.media_changed):
            signal.connect(self.views.changed)
        self.highlighted: str | None = None
        self.pinned: str | None = None
        """What is highlighted while the pointer is on nothing else."""
        self.choices: dict[type, Any] = {}
        """What the command line asked of the panels, and what several panels share; by type."""
        self.theme = LIGHT
        self.following = True
        self.answers = AnswerStore()
        self.tasks = TaskQueue(self)
        self.gui_steps = GuiStepQueue(self)
        self._loader = Loader(self.answers, self.gui_steps, self)
        self._loader.loaded.connect(self._take)
        self._loader.start()
        self.session = self._loader.session
        self.scope = LoadRules()
        self.views.keep("scope", lambda: self.scope, self.set_scope)

    def set_scope(self, scope: LoadRules) -> None:
        self.scope = scope
        self.session.set_scope(scope)
        self.views.changed.emit()

    def select(self, change: Callable[[RunSelection], object]) -> None:
        change(self.selection)
        self.selection_changed.emit()

    def set_step(self, step: int | None) -> None:
        if step != self.step:
            self.step = step
            self.step_changed.emit()

    def filter_tags(self, text: str) -> None:
        if text != self.tags:
            self.tags = text
            self.tags_changed.emit()

    def change_media(self, **changes: Any) -> None:
        if (options := replace(self.media, **changes)) != self.media:
            self.media = options
            self.media_changed.emit()

    def highlight(self, key: str | None) -> None:
        if (key := key or self.pinned) != self.highlighted:
            self.highlighted = key
            self.highlight_changed.emit()

    def pin(self, key: str | None) -> None:
        self.pinned = key
        self.highlight(None)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.theme_changed.emit()

    def follow(self, following: bool) -> None:
        self.following = following
        self.session.follow(following)
        self.following_changed.emit()

    def set_late_problems(self, problems: tuple[Problem, ...]) -> None:
        """Those of files that the loader only finds, and that a panel reads."""
        if problems != self._late_problems:
            self._late_problems = problems
            self._take(self._loaded)

    def shut_down(self) -> None:
        self.closing.emit()
        self._loader.stop()
        self.tasks.finish()

    def _take(self, snapshot: Snapshot) -> None:
        self._loaded = self.snapshot = snapshot
        if self._late_problems:
            self.snapshot = snapshot._replace(problems=snapshot.problems + self._late_problems)
        self.selection.update(snapshot)
        self.data_changed.emit()
