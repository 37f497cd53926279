"""The Tensors panel."""

from PySide6.QtGui import QGuiApplication

from tbdesk.features.media.ui.content.tensors import TensorSheet
from tbdesk.features.media.ui.lists import MediaList
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.context import PanelContext
from tbdesk.ui.media_fetcher import LoadedMedia
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel
from tbdesk.ui.panels.panel import PanelAction, PanelActions


class TensorsPanel(MediaList):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "tensors")
        self.facts = widgets.label()
        self.model = TextsModel(self)
        self.facts.setWordWrap(True)
        self.main_widget = self.table = ArrayTable("Values", self.model)
        self.table.empty_message = "The tensor has no elements."
        self.table.horizontalHeader().setStretchLastSection(False)
        self.table.horizontalHeader().setDefaultSectionSize(
            self.fontMetrics().horizontalAdvance("-0.00000000e-00") + 24
        )
        self.arrange([], widgets.column(self.facts, self.table, spacing=8))

    def panel_actions(self) -> PanelActions:
        if self.table.hasFocus() and self.table.selectionModel().hasSelection():
            return {**super().panel_actions(), PanelAction.COPY: self._copy_row}
        return super().panel_actions()

    def _copy_row(self) -> None:
        row = self.table.currentIndex().row()
        cells = (self.model.index(row, column).data() for column in range(1, len(self.model.headers)))
        QGuiApplication.clipboard().setText("\t".join(cells))
        self.context.notify("Copied the row")

    def present(self, loaded: LoadedMedia | None) -> None:
        if loaded is None:
            self.model.show(0, (), lambda row, column: "")
            return
        sheet: TensorSheet = loaded.data
        subtitle = loaded.figure(None, self.context.options.get()).subtitle
        self.facts.setText(f"{subtitle} · {sheet.note}" if sheet.note else subtitle)
        headers = [(sheet.heading(column), RIGHT if column else LEFT) for column in range(sheet.columns + 1)]
        self.model.show(sheet.rows, headers, sheet.cell)
