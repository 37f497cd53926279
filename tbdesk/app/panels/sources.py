"""The Sources panel."""

from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QMenu

from tbdesk.app.panels.sources_model import SourcesModel, source_rows
from tbdesk.app.workbench import Workbench
from tbdesk.model.snapshot import Source
from tbdesk.ui import widgets
from tbdesk.ui.load_rules_dialog import LoadRulesDialog
from tbdesk.ui.panels.panel import Panel

_MOST_ROWS_IN_VIEW = 11


class SourcesPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.context)
        self.bench = bench
        self.title_widgets = [widgets.button("Open…", bench.open_requested.emit, "link", "Open another folder")]
        self.model = SourcesModel(bench, self)
        self.table = widgets.list_view("Sources")
        self.table.setModel(self.model)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setResizeContentsPrecision(0)  # The rows in view, however many there are.
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)
        self.table.clicked.connect(self._take_click)
        self.table.setMinimumHeight(40)
        self.setLayout(widgets.column(self.table, margins=(1, 0, 1, 6)))
        self.main_widget = self.table
        bench.data_changed.connect(self._show_data)
        self._show_data()

    def sizeHint(self) -> QSize:
        rows = min(max(2, len(self.model.rows)), _MOST_ROWS_IN_VIEW)
        return QSize(280, rows * self.table.verticalHeader().defaultSectionSize() + 8)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete and (source := self._current()):
            self.bench.close_requested.emit([source.path])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._show_finding()
        else:
            super().keyPressEvent(event)

    def _take_click(self) -> None:
        self._show_finding()
        self.table.setFocus()  # Del still closes the source.

    def _show_finding(self) -> None:
        if (index := self.table.currentIndex()).isValid() and (row := self.model.rows[index.row()]).finding:
            self.bench.showing_requested.emit(row.finding.panel, row.source)

    def _show_data(self) -> None:
        self.model.show_rows(source_rows(self.bench.snapshot))
        self.table.clearSpans()
        for index, (source, finding) in enumerate(self.model.rows):
            if not finding and source.summary and not (source.loading or source.cancelled):
                self.table.setSpan(index, 0, 1, 2)  # Nothing stands beside its name.
        self.updateGeometry()

    def _current(self) -> Source | None:
        index = self.table.currentIndex()
        return self.model.rows[index.row()].source if index.isValid() else None

    def _show_menu(self, place: QPoint) -> None:
        def fill(source: Source, menu: QMenu) -> None:
            menu.addAction(
                f"&Close {widgets.caption(source.label)}\tDel", partial(self.bench.close_requested.emit, [source.path])
            )
            menu.addAction("E&xclude and Join…", lambda: LoadRulesDialog(self.context, self).open())
            menu.addAction("Copy &Path", partial(QApplication.clipboard().setText, source.path))

        if source := self._current():
            widgets.popup_menu(self, self.table.viewport().mapToGlobal(place), partial(fill, source))
