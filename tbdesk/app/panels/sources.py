"""The Sources panel."""

from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QMenu

from tbdesk.app.panels.sources_model import NonFiniteFinding, SourcesModel, non_finite_findings, source_rows
from tbdesk.app.workbench import Workbench
from tbdesk.formats.run_parts import NON_FINITE_LABEL
from tbdesk.model.snapshot import Source
from tbdesk.ui import widgets
from tbdesk.ui.keys import is_key
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.load_rules_dialog import LoadRulesDialog
from tbdesk.ui.panels.panel import Panel

_MAX_VISIBLE_ROWS = 11


class SourcesPanel(Panel):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench.context)
        self.workbench = workbench
        self.title_widgets = [widgets.button("Open…", workbench.open_requested.emit, "link", "Open another folder")]
        self.model = SourcesModel(workbench, self)
        self.table = widgets.list_view("Sources")
        self.table.setModel(self.model)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setResizeContentsPrecision(0)  # Measure only the rows in view.
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)
        self.table.clicked.connect(self._on_click)
        self.table.setMinimumHeight(40)
        self.setLayout(widgets.column(self.table, margins=(1, 0, 1, 6)))
        self.main_widget = self.table
        self._findings: dict[str, list[NonFiniteFinding]] = {}
        self._runner = LatestTaskRunner(self)
        workbench.data_changed.connect(self._show_data)
        self._show_data()

    def sizeHint(self) -> QSize:
        """Asks for whole rows, and for at most a quarter of a low window, so that Runs keeps enough room."""
        row_height = self.table.verticalHeader().defaultSectionSize()
        rows = min(len(self.model.rows), _MAX_VISIBLE_ROWS, self.window().height() // 4 // row_height)
        return QSize(280, max(2, rows) * row_height + 8)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (event.key() == Qt.Key.Key_Delete or is_key(event, "Del")) and (source := self._current_source()):
            self.workbench.close_requested.emit([source.path])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._go_to_panel()
        else:
            super().keyPressEvent(event)

    def _on_click(self) -> None:
        self._go_to_panel()
        self.table.setFocus()  # Del still closes the source.

    def _go_to_panel(self) -> None:
        index = self.table.currentIndex()
        if index.isValid():
            source, summary_line, finding = self.model.rows[index.row()]
            if finding:
                self.context.linked.place_requested.emit(finding.run_key, finding.point.tag, finding.point.step)
            elif summary_line:
                self.workbench.show_source_requested.emit(summary_line.panel, source)

    def _show_data(self) -> None:
        snapshot = self.workbench.snapshot
        if any(line.label == NON_FINITE_LABEL for source in snapshot.sources for line in source.summary):
            self._runner.run(partial(non_finite_findings, snapshot), self._show_findings, supersedes=False)
        self._show_findings(self._findings)

    def _show_findings(self, findings: dict[str, list[NonFiniteFinding]]) -> None:
        self._findings = findings
        self.model.show_rows(source_rows(self.workbench.snapshot, findings))
        self.table.clearSpans()
        for index, (source, summary_line, _) in enumerate(self.model.rows):
            if not summary_line and source.summary and not (source.loading or source.cancelled):
                self.table.setSpan(index, 0, 1, 2)  # The second column is empty.
        self.updateGeometry()

    def _current_source(self) -> Source | None:
        index = self.table.currentIndex()
        return self.model.rows[index.row()].source if index.isValid() else None

    def _show_menu(self, position: QPoint) -> None:
        def fill(source: Source, menu: QMenu) -> None:
            menu.addAction(
                f"&Close {widgets.caption(source.label)}\tDel",
                partial(self.workbench.close_requested.emit, [source.path]),
            )
            menu.addAction("E&xclude and Join…", lambda: LoadRulesDialog(self.context, self).open())
            menu.addAction("Copy &Path", partial(QApplication.clipboard().setText, source.path))

        if source := self._current_source():
            widgets.popup_menu(self, self.table.viewport().mapToGlobal(position), partial(fill, source))
