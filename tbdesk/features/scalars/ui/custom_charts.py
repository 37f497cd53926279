"""Edits, pins, moves and resizes the charts of the Scalars panel, by drags and from menus."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from tbdesk.features.scalars.options import name_for
from tbdesk.features.scalars.ui.chart_dialog import ChartDialog
from tbdesk.model.charts import ChartSpec
from tbdesk.model.text import unique_name
from tbdesk.ui.charts.arranger import ChartDragOverlay, DropZone
from tbdesk.workspace.charts import ChartSize

if TYPE_CHECKING:
    from tbdesk.features.scalars.ui.panel import ScalarsPanel


class CustomCharts:
    def __init__(self, panel: ScalarsPanel) -> None:
        self._panel, self._grid = panel, panel.grid
        overlay = ChartDragOverlay(panel.grid, panel.group)
        overlay.dropped.connect(self._drop)
        overlay.resized.connect(self._resize)
        panel.grid.add_to_menu = self._fill_menu

    def edit(self, key: str | None = None) -> None:
        chart = ChartSpec("", ()) if key is None else self._panel.spec(key)
        tags = self._panel.context.selection.catalog.tags
        tag_filter = self._panel.context.linked.tags if key is None else ""
        ChartDialog(
            self._panel, chart, tags, tag_filter, partial(self._add_chart, key), partial(self._merge, key)
        ).open()

    def _merge(self, key: str | None, name: str, tags: tuple[str, ...]) -> None:
        """Adds a formula for the tags, and pins its chart. That replaces the chart `key`, if it is a custom chart."""
        if not (name := self._panel.formulas.merge(name, tags)):
            return
        view = self._panel.view
        if key is not None and view.custom_chart(key):
            view = view.without_pin(key)
        self._panel.change(view.with_pin(name))

    def _add_chart(self, key: str | None, chart: ChartSpec) -> None:
        """Adds `chart`. It replaces the chart `key` only if that is a custom chart, or has the same name."""
        view = self._panel.view
        taken = (self._panel.context.selection.catalog.tags | self._panel.specs.keys()) - {key}
        chart = replace(chart, name=unique_name(chart.name, taken))
        self._panel.change(view.with_chart(chart, key if key is not None and view.custom_chart(key) else None))
        self._panel.reveal(chart.name)

    def _drop(self, key: str, onto: str, zone: DropZone) -> None:
        if zone is DropZone.MOVE:
            self._move(key, onto)
            return
        chart, added = self._panel.spec(onto), self._panel.spec(key)
        tags = tuple(dict.fromkeys(chart.tags + added.tags))
        right = tuple(tag for tag in chart.right if tag not in added.tags)
        if zone is DropZone.ADD_RIGHT:
            right += added.tags
        name = name_for(tags) if chart.name == name_for(chart.tags) else chart.name
        self._add_chart(onto, replace(chart, name=name, tags=tags, right=right, margins=chart.margins + added.margins))

    def _move(self, key: str, to: str) -> None:
        view = self._panel.view
        section = self._grid.section_of(to)
        if section and (to in view.pinned or key in section[1]):
            self._panel.change(view.moved(key, to, section[1]))
            self._grid.reveal(key)
        else:
            self._panel.context.notify(
                "A chart cannot move to another section. Pin both charts to put them side by side."
            )

    def _resize(self, key: str, columns: int, height: float) -> None:
        self._panel.change(self._panel.view.resized(key, columns, height))

    def _pin(self, key: str) -> None:
        self._panel.change(self._panel.view.with_pin(key))
        self._panel.context.notify("Pinned to the top")

    def _fill_menu(self, key: str, menu: QMenu) -> None:
        panel, view = self._panel, self._panel.view
        panel.styling.fill_chart_menu(key, menu)
        is_facet = key in panel.faceted.by_key
        if is_facet:
            panel.faceted.fill_chart_menu(key, menu)
        key = panel.chart_name(key)
        panel.formulas.fill_chart_menu(key, menu)
        menu.addAction(
            "&Edit Chart…" if key in panel.specs else "Add or &Merge Other Scalars…", partial(self.edit, key)
        )
        if key in view.pinned:
            text = "&Remove Chart" if view.custom_chart(key) else "U&npin"
            menu.addAction(text, partial(panel.change, view.without_pin(key)))
        else:
            menu.addAction("Pi&n to the Top", partial(self._pin, key))
        if not is_facet:
            self._fill_arrange_menu(key, menu.addMenu("&Arrange"))

    def _fill_arrange_menu(self, key: str, arrange: QMenu) -> None:
        view = self._panel.view
        _, keys = self._grid.section_of(key) or ("", [key])
        for text, position in (("Move &Earlier", keys.index(key) - 1), ("Move &Later", keys.index(key) + 1)):
            is_possible = 0 <= position < len(keys)
            target = keys[position] if is_possible else key
            arrange.addAction(text, partial(self._move, key, target)).setEnabled(is_possible)
        arrange.addSeparator()
        size = view.sizes.get(key, ChartSize())
        max_columns = self._grid.cell[0]
        width = min(size.columns, max_columns)
        for text, columns, height in (
            ("&Wider", min(width + 1, max_columns), size.height),
            ("&Narrower", max(width - 1, 1), size.height),
            ("&Taller", width, size.height + 0.25),
            ("&Shorter", width, size.height - 0.25),
            ("&Default Size", 1, 1),
        ):
            action = arrange.addAction(text, partial(self._resize, key, columns, height))
            action.setEnabled((columns, height) != (width, size.height))
