"""The selected tensor's name, and the list of its inputs and consumers."""

from functools import partial

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.dataflow import TensorLink
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.analysis.links import TensorLinks
from tbdesk.features.debugger.ui.models import LinksModel
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner


class LinksBox(QWidget):
    tensor_chosen = Signal(int)
    """Carries a position in the history that was last shown."""
    graph_requested = Signal()

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._history: TensorHistory | None = None
        self._task = LatestTaskRunner(self)
        self.model = LinksModel(context, self)
        self.table = ArrayTable("Inputs and consumers", self.model)
        self.table.horizontalHeader().hide()
        for signal in (self.table.clicked, self.table.entered_row):
            signal.connect(self._follow)
        self.title, self.origin_note = widgets.label(role="heading"), widgets.label(role="muted")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.origin_note.setWordWrap(True)
        self.origin_note.hide()
        tip = "See this op in the graph, with the path of the first NaN or ∞"
        self.graph_button = widgets.button("Show in Graph", self.graph_requested.emit, "link", tip)
        heading = widgets.row(self.title, self.graph_button)
        heading.setStretch(0, 1)
        self.setLayout(widgets.column(heading, self.origin_note, self.table, spacing=4))

    def clear(self) -> None:
        self._task.cancel()
        self._history = None
        self.title.setText("Inputs and consumers")
        self.table.empty_message = "Select a tensor to see them."
        self.model.show_links(None, [], [])

    def show_tensor(self, history: TensorHistory, links: TensorLinks, position: int) -> None:
        self._task.cancel()
        self._history = history
        title = f"{wording.tensor_text(history, position)}: {wording.health_text(history.value(position))}"
        self.title.setText(printable(title[:400]))
        self._task.run(lambda: (links.inputs(position), links.consumers(position)), partial(self._show_links, history))

    def _show_links(self, history: TensorHistory, links: tuple[list[TensorLink], list[TensorLink]]) -> None:
        self.model.show_links(history, *links)
        self.table.empty_message = "No inputs or consumers were recorded."
        self.table.fit_columns()

    def _follow(self, index: QModelIndex) -> None:
        if self._history is not None and self.model.history is self._history:
            _, link = self.model.links[index.row()]
            if link.position is not None:
                self.tensor_chosen.emit(link.position)
