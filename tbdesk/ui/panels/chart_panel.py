"""The base class of panels that are a grid of charts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tbdesk.ui.charts.canvas import FigureMaker
from tbdesk.ui.charts.exports import DataWriter, Exports
from tbdesk.ui.charts.grid import ChartGrid
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.saving import PictureContents
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.panel import Panel, PanelAction, PanelActions
from tbdesk.workspace.charts import PanelView


class ChartPanel(Panel):
    """A subclass lays out `grid` and provides the three methods below. Qt's metaclass forbids abstract methods."""

    figure_maker: Callable[[str], FigureMaker]
    contents: Callable[[list[str]], PictureContents]
    data_writer: Callable[[list[str]], DataWriter]
    follows_step = False

    def __init__(self, context: PanelContext, name: str, description: str, columns: int | None = None) -> None:
        super().__init__(context)
        self.setProperty("role", "panel")
        self.group = ChartGroup(context, self)
        self.exports = Exports(self, context, name, self.contents, self.data_writer, lambda: self.grid.keys)
        self.main_widget = self.grid = ChartGrid(self.group, self.figure_maker, self.exports, columns)
        self.grid.setAccessibleName(description)

    def keep_view(self, name: str) -> None:
        def read() -> PanelView:
            collapsed, maximised = self.grid.folding
            return replace(self.group.zooms(), collapsed=collapsed, maximised=maximised, choices=self.choices())

        def write(view: PanelView) -> None:
            self.restore_choices(view.choices)
            self.group.restore(view)
            self.grid.fold(view.collapsed, view.maximised)

        self.context.keep_panel_view(name, read, write)
        for signal in (self.group.view_changed, self.grid.folded):
            signal.connect(lambda *_: self.context.note_view_change())

    def choices(self) -> dict[str, tuple[str, ...]]:
        """Returns what else the workspace keeps for this panel. After a change, call `context.note_view_change`."""
        return {}

    def restore_choices(self, choices: dict[str, tuple[str, ...]]) -> None:
        """Takes what `choices` returned. It comes from a file, so any name or value may be missing or unknown."""

    def save_all(self) -> None:
        self.exports.save(self.grid.keys)

    def panel_actions(self) -> PanelActions:
        grid, exports = self.grid, self.exports
        panel_actions: dict[PanelAction, Callable[[], object]] = {}
        if grid.keys:
            target_keys = [grid.target] if grid.target is not None else grid.keys
            panel_actions |= {
                PanelAction.SAVE: partial(exports.save, target_keys),
                PanelAction.SAVE_ALL: self.save_all,
                PanelAction.SAVE_WITH_OPTIONS: partial(exports.save_with_options, target_keys, grid.keys),
                PanelAction.SAVE_DATA: partial(exports.save_data, grid.keys),
                PanelAction.COPY: partial(exports.copy, target_keys),
                PanelAction.FIT: self.group.fit_all if grid.target is None else partial(self.group.fit, grid.target),
            }
        if grid.maximised is not None:
            panel_actions[PanelAction.RESTORE] = partial(grid.maximise, None)
        elif self.context.linked.step is not None and self.follows_step:
            panel_actions[PanelAction.RESTORE] = partial(self.context.linked.set_step, None)
        if grid.maximised is None and grid.target is not None:
            panel_actions[PanelAction.MAXIMISE] = partial(grid.maximise, grid.target)
        return panel_actions
