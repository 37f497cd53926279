"""The state of the window: the data, the user's choices, and signals for when they change.

Only the modules of `app` use the Workbench. A feature's panels get a PanelContext instead.
"""

from collections.abc import Callable, Collection, Hashable

from PySide6.QtCore import QObject, Signal

from tbdesk.app.context import FeatureContext
from tbdesk.app.loader import Loader
from tbdesk.app.panel_finder import PanelFinder
from tbdesk.app.selection_updater import SelectionUpdater
from tbdesk.app.view_store import ViewStore
from tbdesk.feature_spec import Feature, option_types_of, readers_of
from tbdesk.features.registry import FEATURES
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import Problem
from tbdesk.model.run import Run
from tbdesk.model.snapshot import ReadLater, Snapshot
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import listed_by_table
from tbdesk.ui.context import PanelContext
from tbdesk.ui.gui_steps import GuiStepQueue
from tbdesk.ui.linked import LinkedState
from tbdesk.ui.options import OptionsHandle
from tbdesk.ui.panels.sections import SectionSource
from tbdesk.ui.tasks import TaskQueue
from tbdesk.ui.theme import LIGHT, Theme
from tbdesk.workspace.answers import AnswerStore

_MAX_REPORTED = 100


class Workbench(QObject):
    data_changed = Signal()
    selection_changed = Signal()
    theme_changed = Signal()
    following_changed = Signal()
    announced = Signal(str)
    """A short-lived message for the status bar."""
    closing = Signal()
    open_requested = Signal()
    preview_requested = Signal(object)
    """The argument is a FilePreview."""
    close_requested = Signal(list)
    """The argument is the paths of the sources."""
    show_source_requested = Signal(str, object)
    """The arguments are a panel's name, and the Source that it is to show."""
    show_panel_requested = Signal(str)
    plugin_raised = Signal(object)
    """A slot or an event handler of a plugin has raised an error. The argument is the Problem."""
    wide_side_toggled = Signal()
    """Asks to widen the side docks, or to narrow them if they are wide."""
    new_data_expected = Signal()
    """Asks to bring the panel that fits the latest source to the front."""

    def __init__(self, parent: QObject, uses_cache: bool = True) -> None:
        super().__init__(parent)
        self.snapshot = self._loaded_snapshot = Snapshot()
        self._reported: dict[Hashable, tuple[Problem, ...]] = {}
        self._plugin_problems: dict[Hashable, Problem] = {}
        self.theme = LIGHT
        self.following = True
        self.load_rules = LoadRules()
        self.selection = RunSelection(listed_by_table)
        self._updater = SelectionUpdater(self.selection, self)
        self._updater.snapshot_taken.connect(self._show_snapshot)
        self._updater.choices_applied.connect(self.selection_changed)
        self._preferred_keys: set[str] = set()
        self.linked = LinkedState(self)
        self.answers = AnswerStore()
        self.tasks = TaskQueue(self)
        self.gui_steps = GuiStepQueue(self)
        self.readers = readers_of(FEATURES)
        self.option_types = option_types_of(FEATURES)
        self._required_paths: dict[str, frozenset[str]] = {}

        self.panel_finder = PanelFinder(FEATURES, self)
        self._loader = Loader(self.readers, self.panel_finder.prepare, self.answers, self.gui_steps, self, uses_cache)
        self._loader.loaded.connect(self._updater.take)
        self._updater.finished.connect(self._loader.allow_next)
        self._loader.start()
        self.session = self._loader.session

        self.views = ViewStore(self)
        self.views.register(
            "runs", self.selection.view, lambda view: self.select(lambda selection: selection.restore(view))
        )
        self.views.register("step", lambda: self.linked.step, self.linked.set_step)
        self.views.register("tags", lambda: self.linked.tags, self.linked.filter_tags)
        self.views.register("scope", lambda: self.load_rules, self.set_load_rules)
        self.selection_changed.connect(self._prefer_chosen_runs)
        self.linked.tags_changed.connect(self.views.changed)

        self.contexts = {feature.name: self._context_for(feature) for feature in FEATURES}
        self.context = self._context_for(Feature("app"))
        """The context of the panels and dialogs that belong to no feature."""

    def section_sources(self, panel: str) -> list[SectionSource]:
        return [
            section.source(self.contexts[feature.name], panel)
            for feature in FEATURES
            for section in feature.sections
            if section.panel == panel
        ]

    def require(self, feature: str, paths: Collection[str]) -> None:
        """Sets the files that this feature needs to have read on demand."""
        if frozenset(paths) != self._required_paths.get(feature, frozenset()):
            self._required_paths[feature] = frozenset(paths)
            self.session.require(frozenset().union(*self._required_paths.values()))

    def report_problems(self, key: Hashable, problems: tuple[Problem, ...]) -> None:
        if problems == self._reported.get(key, ()):
            return
        self._reported[key] = problems
        if len(self._reported) > _MAX_REPORTED:
            del self._reported[next(iter(self._reported))]
        if self._with_reported(self._loaded_snapshot).problems != self.snapshot.problems:
            self.gui_steps.enqueue(lambda: self._show_snapshot(self._loaded_snapshot))

    def report_plugin_problem(self, key: Hashable, problem: Problem | None) -> None:
        """It replaces the problem of the same `key`, and is listed whichever logs are open."""
        if problem == self._plugin_problems.get(key):
            return
        if problem is None:
            del self._plugin_problems[key]
        else:
            self._plugin_problems[key] = problem
        self.gui_steps.enqueue(lambda: self._show_snapshot(self._loaded_snapshot))

    def _with_reported(self, snapshot: Snapshot) -> Snapshot:
        if self._plugin_problems and snapshot.sources:
            snapshot = snapshot.with_problems(self._plugin_problems.values())
        if self._reported:
            paths = {segment.path for run in snapshot.runs for segment in run.segments}
            for dataset in (dataset for source in snapshot.sources for dataset in source.datasets):
                if not isinstance(dataset, Run) and isinstance(dataset, ReadLater):  # The first test is far quicker.
                    paths.update(dataset.paths_read_later())
            self._reported = {key: found for key, found in self._reported.items() if found and found[0].path in paths}
        return snapshot.with_problems(problem for found in self._reported.values() for problem in found)

    def set_load_rules(self, rules: LoadRules) -> None:
        self.load_rules = rules
        self.session.set_load_rules(rules)
        self.views.changed.emit()

    def select(self, change: Callable[[RunSelection], object]) -> None:
        self._updater.change(change)
        self.views.changed.emit()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.theme_changed.emit()

    def follow(self, following: bool) -> None:
        self.following = following
        self.session.follow(following)
        self.following_changed.emit()

    def shut_down(self) -> None:
        self.closing.emit()
        self._loader.stop()
        self.tasks.finish()

    def _context_for(self, feature: Feature) -> PanelContext:
        options = OptionsHandle(feature.options.type() if feature.options else None, self)
        if feature.options:
            self.views.register_options(feature.options.key, options)
        return FeatureContext(self, feature.name, options)

    def _prefer_chosen_runs(self) -> None:
        """Has the runs that the user ticked or searched for read first. The newest come next, as they are shown too."""
        selection = self.selection
        if self.snapshot.sources and not self.snapshot.loading:
            return
        keys = {key for key, is_ticked in selection.ticked.items() if is_ticked}
        if selection.filter.strip():
            keys.update(key for shown in selection.shown for key in shown.run.members)
        if keys != self._preferred_keys:
            self._preferred_keys = keys
            self.session.prefer(keys)

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        self._loaded_snapshot = snapshot
        self.snapshot = self._with_reported(snapshot)
        self._prefer_chosen_runs()
        before = self.views.view
        self.data_changed.emit()
        if (after := self.views.view) != before:  # Panels may reset options that do not fit the new data.
            self.views.adjusted.emit(before, after)
