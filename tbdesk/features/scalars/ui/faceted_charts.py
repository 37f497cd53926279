"""Shows each chart of the Scalars panel as a section of facets, with one legend above them all."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from PySide6.QtWidgets import QMenu

from tbdesk.charts.board import SectionLayout
from tbdesk.charts.facet_layout import FacetGrid, default_columns
from tbdesk.charts.figure import Figure
from tbdesk.charts.sections import Arrangement
from tbdesk.features.scalars.facet_charts import (
    facet_key,
    facets_with,
    method_entries,
    scaled_facet_figure,
)
from tbdesk.features.scalars.facet_picture import facet_contents
from tbdesk.features.scalars.figures import LayerCache
from tbdesk.features.scalars.ui.facet_legend import FacetLegend
from tbdesk.model.charts import ChartSpec
from tbdesk.model.pausing import Pausable, on_worker
from tbdesk.model.text import capitalised, printable
from tbdesk.runs.facets import Facet, FacetError, without_value_message
from tbdesk.runs.selection import ShownRun
from tbdesk.runs.shown_facets import ShownFacet, shown_facets
from tbdesk.ui import widgets
from tbdesk.ui.charts.canvas import FigureMaker
from tbdesk.ui.charts.saving import PictureContents
from tbdesk.ui.facet_menu import ask_for_pattern, fill_facet_menu, offered_keys, split_by
from tbdesk.ui.panels.panel import PaletteEntry
from tbdesk.workspace.charts import ChartView
from tbdesk.workspace.runs import Faceting

if TYPE_CHECKING:
    from tbdesk.features.scalars.ui.panel import ScalarsPanel

_MAX_OFFERED_COLUMNS = 8
_HEIGHT_RANGE = (170, 340)
_MIN_WIDTH = 200
_MIN_CHOSEN_WIDTH = 110


class FacetCaches(defaultdict[Facet, LayerCache]):
    """The layers of one chart's facets. They are kept while any of those facets is on the screen."""


class FacetedCharts:
    def __init__(self, panel: ScalarsPanel) -> None:
        self._panel, self._context = panel, panel.context
        self.facets: dict[Facet, ShownFacet] = {}
        self.error = ""
        """Why the runs cannot be split."""
        self.by_key: dict[str, tuple[str, Facet]] = {}
        """The name of the chart, and the facet, of each key in the grid. It is empty if the runs are not split."""
        self._faceting = Faceting()
        self._shown: list[ShownRun] = []
        self._caches: WeakValueDictionary[str, FacetCaches] = WeakValueDictionary()
        self.legend = FacetLegend(self._context)
        self.remark = widgets.label(role="muted")
        self.remark.setWordWrap(True)
        self.menu_button = widgets.menu_button("Facets", self.fill_menu)
        row = widgets.row(self.legend, self.menu_button)
        row.setStretchFactor(self.legend, 1)
        self.bar = widgets.holder(widgets.column(row, self.remark, margins=(12, 2, 12, 2), spacing=2))
        self.bar.hide()

    @property
    def is_up_to_date(self) -> bool:
        """The same lines may be split in another way."""
        selection = self._context.selection
        if not (selection.faceting or self._faceting):
            return True
        return selection.faceting == self._faceting and selection.shown is self._shown

    def update(self) -> bool:
        """Follows the selection. Returns whether the sections must be made again."""
        selection, before = self._context.selection, self._outline()
        self._faceting, self._shown = selection.faceting, selection.shown
        try:
            self.facets, self.error = {facet.facet: facet for facet in shown_facets(selection)}, ""
        except FacetError as error:
            self.facets, self.error = {}, error.sentence
        runs = (shown.run for shown in selection.shown if shown.run.points)
        lacking = without_value_message(runs, selection.faceting, selection.facets) if self.facets else ""
        self.remark.setText(printable(capitalised(lacking)))
        self.remark.setVisible(bool(lacking))
        self.bar.setVisible(bool(selection.faceting))
        self.show_legend()
        return before != self._outline()

    def _outline(self) -> object:
        return self.error, [(facet.facet, facet.tags) for facet in self.facets.values()]

    def show_legend(self) -> None:
        self.legend.show_methods(method_entries(self.facets.values(), self._panel.controls.options.run_counts))

    def split(self, sections: Arrangement) -> tuple[Arrangement, dict[str, SectionLayout] | None]:
        """Returns the sections to show in place of `sections`, and their layouts."""
        self.by_key = {}
        self._panel.group.is_arrangeable = not self.facets
        if not self.facets:
            self._panel.group.titles = {}
            return [] if self.error else sections, None
        facets, columns = list(self.facets.values()), self._panel.view.facet_columns
        split, layouts = [], {}
        for name in (name for _, names in sections for name in names):
            chart = self._panel.specs.get(name) or ChartSpec.of(name)
            keys = {facet_key(name, shown.facet): (name, shown.facet) for shown in facets_with(chart, facets)}
            self.by_key |= keys
            split.append((name, list(keys)))
            min_width = _MIN_CHOSEN_WIDTH if columns else _MIN_WIDTH
            layouts[name] = SectionLayout(columns or default_columns(len(keys)), *_HEIGHT_RANGE, min_width)
        self._panel.group.titles = {key: facet.title for key, (_, facet) in self.by_key.items()}
        return split, layouts

    def key_of(self, name: str, run_key: str = "") -> str:
        """Returns the key of a chart in this run's facet, or else in its first facet."""
        keys = {facet: key for key, (other, facet) in self.by_key.items() if other == name}
        facet = self._context.selection.facets.get(run_key)
        return keys[facet] if facet in keys else next(iter(keys.values()), name)

    def figure_maker(self, key: str) -> FigureMaker:
        name, facet = self.by_key[key]
        caches = self._caches.setdefault(name, FacetCaches(dict))

        def make(view: ChartView) -> Pausable[Figure]:
            chart, facets = self._panel.spec(key), list(self.facets.values())
            start = list(self.facets).index(facet)
            # Each facet goes through the others in its own order, so that those drawn together share the work.
            ordered = facets[start:] + facets[:start]
            options = view.applied_to(self._panel.controls.options)
            work = scaled_facet_figure(chart, ordered, options, caches, self._panel.view.facets_share_y)
            return on_worker(work, takes_turns=True)

        return make

    def contents(self, keys: list[str]) -> PictureContents:
        panel = self._panel
        charts = [(panel.spec(key), self.facets[self.by_key[key][1]], panel.group.view(key)) for key in keys]
        grid = FacetGrid(panel.view.facet_columns, panel.view.facets_share_y)
        return facet_contents(charts, panel.controls.options, grid)

    def facets_of(self, keys: list[str]) -> list[ShownFacet]:
        wanted = {self.by_key[key][1] for key in keys}
        return [shown for facet, shown in self.facets.items() if facet in wanted]

    def fill_menu(self, menu: QMenu) -> None:
        def change(_: bool, **changes: Any) -> None:
            self._panel.change(replace(self._panel.view, **changes))

        view = self._panel.view
        fill_facet_menu(self._context, self._panel, menu)
        menu.addSeparator()
        columns = menu.addMenu("&Columns")
        for count in range(_MAX_OFFERED_COLUMNS + 1):
            text = f"&{count}" if count else "&Automatic"
            widgets.add_switch(columns, text, count == view.facet_columns, partial(change, facet_columns=count))
        is_shared = view.facets_share_y
        widgets.add_switch(menu, "Same &Y Axis in All Facets", is_shared, partial(change, facets_share_y=not is_shared))

    def fill_chart_menu(self, key: str, menu: QMenu) -> None:
        exports, name = self._panel.exports, self.by_key[key][0]
        keys = [other for other, (other_name, _) in self.by_key.items() if other_name == name]
        grid = menu.addMenu("This &Grid of Facets")
        grid.addAction("&Save Picture…", partial(exports.save, keys))
        grid.addAction("Save Picture &with Options…", partial(exports.save_with_options, keys, self._panel.grid.keys))
        grid.addAction("&Copy Picture", partial(exports.copy, keys))
        grid.addAction("Export &Data…", partial(exports.save_data, keys))
        grid.setEnabled(self._panel.grid.maximised is None)

    def palette_entries(self) -> list[PaletteEntry]:
        context = self._context
        entries = [PaletteEntry("Facets by Name Pattern…", "", partial(ask_for_pattern, context, self._panel))]
        if context.selection.grouping.facets:
            entries.append(PaletteEntry("No Facets", "", partial(split_by, context, Faceting())))
        return entries + [
            PaletteEntry(f"Facets by {key}", "", partial(split_by, context, Faceting((key,))))
            for key in offered_keys(context)
        ]
