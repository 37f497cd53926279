"""The Runs panel."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QMenu, QWidget

from tbdesk.model.text import counted
from tbdesk.ui import widgets
from tbdesk.ui.models.runs import RunsModel
from tbdesk.ui.panels.group_menu import fill_group_menu, group_by
from tbdesk.ui.panels.panel import Panel, Verb, Verbs
from tbdesk.ui.panels.run_cells import BOX_WIDTH, RunCells
from tbdesk.ui.workbench import Workbench
from tbdesk.workspace.grouping import has_seeds
from tbdesk.workspace.selection import SHOWN_AT_FIRST


class RunsPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.count = widgets.label(role="muted")
        self.count.setContentsMargins(0, 0, 4, 0)
        self.title_widgets = [self.count]
        self.filter = widgets.filter_box("Filter runs")
        self.filter.textChanged.connect(lambda text: bench.select(lambda selection: selection.set_filter(text)))
        self.show_all = widgets.button("Show all", partial(self._tick_listed, True), "link")
        self.notice = QWidget()
        self._newest = widgets.label(role="muted")
        self._newest.setMinimumWidth(40)
        self.group_menu = widgets.menu_button("Group", partial(fill_group_menu, bench, self))
        self.groups = widgets.label(role="muted")
        self.groups.setMinimumWidth(40)
        self.suggestion = widgets.button(
            "Group the seeds", partial(group_by, bench, all_but_seed=True), "link", "Draw each set of seeds as one line"
        )
        self._judged: set[tuple[str, int]] = set()
        self._has_seeds = False
        self.notice.setLayout(widgets.row(self._newest, None, self.show_all, margins=(12, 0, 8, 2)))
        self.no_match = widgets.label("No run matches the filter.", "muted")
        self.no_match.setContentsMargins(12, 2, 12, 4)
        self.model = RunsModel(bench, self)
        self.table = widgets.list_view("Runs")
        self.table.setModel(self.model)
        self.table.setItemDelegate(RunCells(bench, self.model, self))
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.setColumnWidth(1, self.fontMetrics().horizontalAdvance("Points") + 28)
        self.table.setMouseTracking(True)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)
        self.table.selectionModel().currentRowChanged.connect(lambda index: self._highlight(self._key_at(index.row())))
        self.table.installEventFilter(self)
        self.table.viewport().installEventFilter(self)
        everything = widgets.button("All", partial(self._tick_listed, True), "link", "Show all listed runs")
        nothing = widgets.button("None", partial(self._tick_listed, False), "link", "Hide all listed runs")
        bar = widgets.row(self.filter, everything, nothing, margins=(12, 3, 8, 6), spacing=3)
        grouping = widgets.row(self.group_menu, self.groups, self.suggestion, None, margins=(12, 0, 8, 6))
        self.setLayout(widgets.column(bar, grouping, self.notice, self.no_match, self.table))
        for signal in (bench.data_changed, bench.selection_changed):
            signal.connect(self._show_runs)
        self.main_widget = self.table
        bench.highlight_changed.connect(self._repaint)
        self._show_runs()

    def verbs(self) -> Verbs:
        return {Verb.FIND: lambda: widgets.focus_text(self.filter)}

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.table.setColumnHidden(1, self.width() < 250)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self.bench.highlight(None)
        elif isinstance(event, QMouseEvent) and watched is not self.table:
            return self._take_mouse(event)
        elif isinstance(event, QKeyEvent) and kind == QEvent.Type.KeyPress and (keys := self._chosen()):
            if event.key() == Qt.Key.Key_Space:
                self._toggle(keys)
            elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._solo(keys)
            else:
                return False
            return True
        return False

    def _take_mouse(self, event: QMouseEvent) -> bool:
        key = self._key_at(self.table.rowAt(round(event.position().y())))
        if event.type() == QEvent.Type.MouseMove:
            self._highlight(key)
        if key is None or event.button() != Qt.MouseButton.LeftButton or event.type() == QEvent.Type.MouseButtonRelease:
            return False
        on_box = event.position().x() < BOX_WIDTH
        if event.modifiers() & Qt.KeyboardModifier.AltModifier or (
            event.type() == QEvent.Type.MouseButtonDblClick and not on_box
        ):
            self._solo([key])
        elif on_box:
            self._toggle([key])
        else:
            return False
        return True

    def _highlight(self, key: str | None) -> None:
        self.bench.highlight(key and self.bench.selection.line_key(key))

    def _key_at(self, row: int) -> str | None:
        return self.model.rows[row].key if 0 <= row < len(self.model.rows) else None

    def _chosen(self) -> list[str]:
        spans = self.table.selectionModel().selection()
        rows = [
            row for index in range(spans.count()) for row in range(spans.at(index).top(), spans.at(index).bottom() + 1)
        ]
        return [key for row in rows or [self.table.currentIndex().row()] if (key := self._key_at(row))]

    def _toggle(self, keys: list[str]) -> None:
        self.bench.select(lambda selection: selection.tick(keys, not all(map(selection.is_ticked, keys))))

    def _solo(self, keys: list[str]) -> None:
        self.bench.select(lambda selection: selection.solo(keys))

    def _tick_listed(self, ticked: bool) -> None:
        self.bench.select(lambda selection: selection.tick([run.key for run in selection.listed], ticked))

    def _repaint(self) -> None:
        self.table.viewport().update()

    def _show_runs(self) -> None:
        selection = self.bench.selection
        self.model.show_rows(selection.listed)
        self.count.setText(f"{len(selection.shown):,} of {len(selection.runs):,} shown")
        self.show_all.setText(f"Show all {len(selection.listed):,}")
        self.notice.setVisible(bool(selection.held_back))
        self.no_match.setVisible(not selection.listed)
        self._show_grouping()

    def _show_grouping(self) -> None:
        selection = self.bench.selection
        is_grouped, facts = bool(selection.grouping), {(run.key, len(run.hparams)) for run in selection.runs}
        if not is_grouped and not self.bench.snapshot.loading and facts != self._judged:
            self._judged, self._has_seeds = facts, has_seeds(selection.runs)
        self._newest.setText(
            f"The newest {SHOWN_AT_FIRST} groups." if is_grouped else f"Showing the newest {SHOWN_AT_FIRST}."
        )
        self.groups.setText(f"{counted(len(selection.shown_groups), 'group')}, {selection.grouping.centre}")
        self.groups.setVisible(is_grouped)
        self.suggestion.setVisible(not is_grouped and self._has_seeds)
        self._repaint()

    def _show_menu(self, place: QPoint) -> None:
        keys = self._chosen()

        def fill(menu: QMenu) -> None:
            if keys:
                menu.addAction("Show or &Hide\tSpace", partial(self._toggle, keys))
                menu.addAction("Show A&lone\tEnter", partial(self._solo, keys))
                names = "\n".join(run.name for run in self.model.rows if run.key in set(keys))
                menu.addAction("&Copy Name", partial(QApplication.clipboard().setText, names))
                menu.addSeparator()
            menu.addAction("Show &All", partial(self._tick_listed, True))
            menu.addAction("Show &None", partial(self._tick_listed, False))

        widgets.popup_menu(self, self.table.viewport().mapToGlobal(place), fill)
