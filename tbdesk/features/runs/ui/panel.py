"""The Runs panel."""

from functools import partial
from itertools import groupby

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QMenu

from tbdesk.features.runs.contents import RunTableContents, table_contents
from tbdesk.features.runs.ui.cells import BOX_WIDTH, RunCells
from tbdesk.features.runs.ui.columns import RunColumns
from tbdesk.features.runs.ui.group_menu import fill_group_menu
from tbdesk.features.runs.ui.menus import RunMenus
from tbdesk.features.runs.ui.model import RunsModel
from tbdesk.features.runs.ui.suggestions import OfferRow, RunSuggestions
from tbdesk.model.run import Run
from tbdesk.model.text import counted, printable
from tbdesk.runs.arrangement import ListedRuns
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import GROUP_MEAN
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.panel import PaletteEntry, Panel, PanelAction, PanelActions
from tbdesk.ui.runs_task import RunsTaskRunner
from tbdesk.ui.sort_menu import add_sort_actions
from tbdesk.ui.theme import icon

_MAX_WIDTH_AS_A_LIST = 340


class RunsPanel(Panel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.count = widgets.label(role="muted")
        self.count.setContentsMargins(0, 0, 4, 0)
        self.title_widgets = [self.count]
        self.filter = widgets.filter_box("Filter runs")
        self.filter.setToolTip(
            "Part of a name, a regular expression, or a condition such as lr < 1e-3 and optimizer == adam"
        )
        self.menus = RunMenus(context, self)
        self.filter.textChanged.connect(lambda text: context.select(lambda selection: selection.set_filter(text)))
        self.notice = OfferRow(partial(self._tick_listed, True))
        self.group_menu = widgets.menu_button("Group", self._fill_group_menu)
        self.groups = widgets.label(role="muted")
        self.groups.setMinimumWidth(40)
        self.suggestions = suggestions = RunSuggestions(context, self, self.menus.join)
        self._contents_runner = RunsTaskRunner(self)
        self._listing: ListedRuns | None = None
        """What the table's latest contents are made from."""
        self._key_to_select: str | None = None
        self._highlighted = context.linked.highlighted
        self._fitted_for = context.selection.table
        self.remark_label = widgets.label("No run matches the filter.", "muted")
        self.remark_label.setWordWrap(True)
        self.remark_label.setContentsMargins(12, 2, 12, 4)
        self.model = RunsModel(context, self)
        self.table = widgets.list_view("Runs")
        self.table.setModel(self.model)
        self.table.setItemDelegate(RunCells(context, self.model, self))
        self.table.setHorizontalScrollMode(self.table.ScrollMode.ScrollPerPixel)
        header = self.table.horizontalHeader()
        header.setSectionsClickable(True)
        self._columns = RunColumns(context, self.model, self.table)
        header.sectionClicked.connect(self._sort)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._show_column_menu)
        self.table_menu = widgets.menu_button("Table", partial(self.menus.fill_for_table, None))
        self.table.setMouseTracking(True)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)
        self.table.selectionModel().currentRowChanged.connect(lambda index: self._highlight(self._key_at(index.row())))
        self.table.installEventFilter(self)
        self.table.viewport().installEventFilter(self)
        all_button = widgets.button("All", partial(self._tick_listed, True), "link", "Show all listed runs")
        none_button = widgets.button("None", partial(self._tick_listed, False), "link", "Hide all listed runs")
        self.widen = widgets.button("", context.toggle_wide_side, "link", "Widen or narrow the table")
        self.widen.setAccessibleName(self.widen.toolTip())
        bar = widgets.row(self.filter, all_button, none_button, self.widen, margins=(12, 3, 8, 6), spacing=3)
        grouping = widgets.row(
            self.table_menu, self.group_menu, self.groups, suggestions.seeds, None, margins=(12, 0, 8, 6), spacing=5
        )
        offers = suggestions.facets, suggestions.joining, self.notice
        self.setLayout(widgets.column(bar, grouping, *offers, self.remark_label, self.table))
        for signal in (context.data_changed, context.selection_changed):
            signal.connect(self._show_runs)
        context.data_changed.connect(suggestions.search)
        suggestions.search()
        self.main_widget = self.table
        context.linked.highlight_changed.connect(self._show_highlight)
        self._age_timer = QTimer(self, interval=5000)  # The age of each run's last point keeps growing.
        self._age_timer.timeout.connect(self._repaint)
        self._age_timer.start()
        self._show_runs()

    def panel_actions(self) -> PanelActions:
        return {PanelAction.FIND: lambda: widgets.focus_text(self.filter)}

    def palette_entries(self) -> list[PaletteEntry]:
        selection = self.context.selection
        names = (" · ".join(dict.fromkeys([selection.label(run), run.label])) for run in selection.runs)
        return self.suggestions.palette_entries() + [
            PaletteEntry(name, "Run", partial(self.reveal, run.key))
            for name, run in zip(names, selection.runs, strict=True)
        ]

    def reveal(self, key: str) -> None:
        """Shows the run and selects its row, even if it was hidden or filtered out."""

        def show(selection: RunSelection) -> None:
            if selection.bring_into_list(key):
                self.context.notify("The filter was cleared to show that run. Use Edit › Undo to restore the filter.")
            selection.tick([key], True)

        self.context.end_undo_step()
        self._key_to_select = key
        self.context.select(show)
        self._select_revealed()

    def _select_revealed(self) -> None:
        """Waits until the table has its latest rows."""
        selection, key = self.context.selection, self._key_to_select
        if key and self.model.rows is selection.listed and not selection.is_stale:
            self._key_to_select = None
            self.table.selectRow(next((row for row, run in enumerate(self.model.rows) if run.key == key), -1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A narrow table is a list of names. A button leads to its other columns, in place of a scroll bar."""
        is_wide = self.width() > _MAX_WIDTH_AS_A_LIST
        policy = Qt.ScrollBarPolicy
        self.table.setHorizontalScrollBarPolicy(policy.ScrollBarAsNeeded if is_wide else policy.ScrollBarAlwaysOff)
        self.widen.setIcon(icon("chevron-left" if self.width() > self.window().width() * 2 // 5 else "chevron-right"))
        self._columns.fit_name(self.width())

    def needs_wide_side(self) -> bool:
        return bool(self.context.selection.table.metrics)

    def _sort(self, column: int) -> None:
        """Cycles through ascending order, descending order and the order of the folders."""
        table = self.context.selection.table
        wanted = self.model.columns[column].id
        if wanted == GROUP_MEAN:
            wanted = table.sort
        if table.sort == wanted and table.descending:
            self.menus.change(sort="", descending=False, best=0)
        else:
            self.menus.change(sort=wanted, descending=table.sort == wanted)

    def _show_column_menu(self, position: QPoint) -> None:
        header = self.table.horizontalHeader()
        column = header.logicalIndexAt(position)
        fill = partial(self.menus.fill_for_table, self.model.columns[column] if column >= 0 else None)
        widgets.popup_menu(self, header.mapToGlobal(position), fill)

    def _runs(self, keys: list[str]) -> list[Run]:
        wanted = set(keys)
        return [run for run in self.model.rows if run.key in wanted]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self.context.linked.highlight(None)
        elif isinstance(event, QMouseEvent) and watched is not self.table:
            return self._handle_mouse(event)
        elif (
            kind == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.matches(QKeySequence.StandardKey.Copy)
        ):
            event.accept()
        elif isinstance(event, QKeyEvent) and kind == QEvent.Type.KeyPress and (keys := self._selected_keys()):
            if event.key() == Qt.Key.Key_Space:
                self._toggle(self._with_groups_if_shift(keys, event))
            elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._solo(keys)
            elif event.key() == Qt.Key.Key_F2:
                self.menus.ask_text("aliases", self._runs(keys))
            elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
                self.menus.hide(self._runs(keys))
            elif event.matches(QKeySequence.StandardKey.Copy):
                self.menus.copy(self._runs(keys))
            else:
                return False
            return True
        return False

    def _handle_mouse(self, event: QMouseEvent) -> bool:
        key = self._key_at(self.table.rowAt(round(event.position().y())))
        if event.type() == QEvent.Type.MouseMove:
            self._highlight(key)
        if key is None or event.button() != Qt.MouseButton.LeftButton or event.type() == QEvent.Type.MouseButtonRelease:
            return False
        on_box = event.position().x() - self.table.columnViewportPosition(0) < BOX_WIDTH
        if event.modifiers() & Qt.KeyboardModifier.AltModifier or (
            event.type() == QEvent.Type.MouseButtonDblClick and not on_box
        ):
            self._solo([key])
        elif on_box:
            self._toggle(self._with_groups_if_shift([key], event))
        else:
            return False
        return True

    def _with_groups_if_shift(self, keys: list[str], event: QKeyEvent | QMouseEvent) -> list[str]:
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            return self.context.selection.with_groups(keys)
        return keys

    def _highlight(self, key: str | None) -> None:
        self.context.linked.highlight(self.context.selection.line_key(key) if key else None)

    def _key_at(self, row: int) -> str | None:
        return self.model.rows[row].key if 0 <= row < len(self.model.rows) else None

    def _selected_keys(self) -> list[str]:
        spans = self.table.selectionModel().selection()
        rows = [
            row for index in range(spans.count()) for row in range(spans.at(index).top(), spans.at(index).bottom() + 1)
        ]
        return [key for row in rows or [self.table.currentIndex().row()] if (key := self._key_at(row))]

    def _toggle(self, keys: list[str]) -> None:
        self.context.select(lambda selection: selection.tick(keys, not all(map(selection.is_ticked, keys))))

    def _solo(self, keys: list[str]) -> None:
        self.context.select(lambda selection: selection.solo(selection.with_groups(keys)))

    def _tick_listed(self, ticked: bool) -> None:
        self.context.select(lambda selection: selection.tick([run.key for run in selection.listed], ticked))

    def _repaint(self) -> None:
        self.table.viewport().update()

    def _show_highlight(self) -> None:
        """Repaints only the rows that gain or lose the highlight, as a table with many columns is slow to paint."""
        lines = self._highlighted, self.context.linked.highlighted
        self._highlighted = self.context.linked.highlighted
        viewport, row = self.table.viewport(), max(0, self.table.rowAt(0))
        while (key := self._key_at(row)) and (top := self.table.rowViewportPosition(row)) < viewport.height():
            if self.context.selection.line_key(key) in lines:
                viewport.update(0, top, viewport.width(), self.table.rowHeight(row))
            row += 1

    def _show_runs(self) -> None:
        selection = self.context.selection
        if selection.listing is not self._listing:
            self._listing = selection.listing
            work = partial(table_contents, selection.copy(), self.model.contents)
            self._contents_runner.run_for(len(selection.runs), work, self._show_contents)
        if self.filter.text() != selection.filter:
            self.filter.setText(selection.filter)
        self.count.setText(f"{len(selection.shown):,} of {len(selection.runs):,} shown")
        held_back = f"{counted(selection.held_back, 'older run')} not shown."
        self.notice.offer(bool(selection.held_back), held_back, f"Show all {len(selection.listed):,}")
        remark = self._remark()
        self.remark_label.setText(remark)
        self.remark_label.setVisible(bool(remark))
        self._show_grouping()

    def _show_contents(self, contents: RunTableContents) -> None:
        rows_before = len(self.model.rows)
        has_same_columns = [one.id for one in contents.columns] == [one.id for one in self.model.columns]
        keeps_selection = has_same_columns and contents.outline is self.model.contents.outline
        launches = set() if keeps_selection else self._selected_launches()
        # A run's hyperparameters may be read after its row is shown, and then need more room.
        has_new_cells = rows_before < len(contents.rows) or contents.outline is not self.model.contents.outline
        if self.model.show_contents(contents) or has_new_cells or self._fitted_for != contents.table:
            self._fitted_for = contents.table
            self._columns.fit(self.width())
        else:
            self._columns.fit_new_badges(self.width())
        if launches and launches != self._selected_launches():
            self._select_launches(launches)
        self._select_revealed()

    def _selected_launches(self) -> set[str]:
        if not self.table.selectionModel().hasSelection():
            return set()
        return {key for run in self._runs(self._selected_keys()) for key in run.members}

    def _select_launches(self, launches: set[str]) -> None:
        """Keeps the same logs selected when runs are joined or split, as by Undo, or the columns change."""
        spans = QItemSelection()
        for is_selected, group in groupby(enumerate(self.model.rows), lambda row: bool(launches & {*row[1].members})):
            if is_selected:
                rows = [row for row, _ in group]
                spans.select(self.model.index(rows[0], 0), self.model.index(rows[-1], len(self.model.columns) - 1))
        self.table.selectionModel().select(spans, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _remark(self) -> str:
        """Returns the note above the table that says why runs are missing, or why the filter is not applied."""
        selection = self.context.selection
        if filter_error := selection.listing.filter_error:
            return f"The filter is not applied: {printable(filter_error[:200])}."
        if selection.grouping_error:
            return f"The grouping is not applied: {printable(selection.grouping_error)}."
        if not selection.listed and selection.filter:
            return "No run matches the filter."
        parts = []
        if selection.table.best:
            parts.append(f"Showing the best {counted(selection.table.best, 'group' if selection.grouping else 'run')}")
        if hidden := len(selection.catalog.keys.intersection(selection.hidden)):
            parts.append(f"{counted(hidden, 'run')} hidden")
        if partial_groups := selection.partial_groups:
            parts.append(f"{counted(partial_groups, 'group is', 'groups are')} only partly shown")
        return "; ".join(parts)

    def _show_grouping(self) -> None:
        selection = self.context.selection
        is_grouped = bool(selection.grouping)
        self.groups.setText(counted(len(selection.shown_groups), "group"))
        # One of the two is hidden before the other is shown, or together they would widen the dock.
        if not is_grouped:
            self.groups.hide()
        self.suggestions.follow_grouping()
        self.groups.setVisible(is_grouped)
        self._repaint()

    def _fill_group_menu(self, menu: QMenu) -> None:
        fill_group_menu(self.context, self, self.suggestions.may_have_seeds, menu)

    def _show_menu(self, position: QPoint) -> None:
        keys = self._selected_keys()

        def fill(menu: QMenu) -> None:
            if keys:
                menu.addAction("Show or &Hide\tSpace", partial(self._toggle, keys))
                if self.context.selection.grouping:
                    group_keys = self.context.selection.with_groups(keys)
                    menu.addAction("Show or Hide the &Group\tShift+Space", partial(self._toggle, group_keys))
                menu.addAction("Show A&lone\tEnter", partial(self._solo, keys))
                self.menus.fill_for_rows(self._runs(keys), menu)
                menu.addSeparator()
            menu.addAction("Show &All", partial(self._tick_listed, True))
            menu.addAction("Show &None", partial(self._tick_listed, False))
            add_sort_actions(self.table, menu.addMenu("Sort"))
            if removable := [column for column in self.model.columns if column.metric and column.id != GROUP_MEAN]:
                columns = menu.addMenu("Remove a Column")
                for column in removable:
                    columns.addAction(widgets.caption(column.title[:80]), partial(self.menus.remove_column, column))

        widgets.popup_menu(self, self.table.viewport().mapToGlobal(position), fill)
