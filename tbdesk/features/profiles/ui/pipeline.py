"""The Pipeline panel."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea

from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.tree import op_cards
from tbdesk.features.profiles.tables import queue_columns
from tbdesk.features.profiles.ui.base import ProfilePanel
from tbdesk.features.profiles.ui.diagram import PipelineDiagram
from tbdesk.features.profiles.ui.op_tree import OpTree
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext


class PipelinePanel(ProfilePanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "pipeline", 1, queue_columns)
        self.tree = OpTree(context, self.state)
        self._scroller = QScrollArea()
        self._scroller.setFrameShape(QFrame.Shape.NoFrame)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroller.setProperty("role", "canvas")
        self._scroller.setWidget(self.tree)
        self._scroller.setWidgetResizable(True)
        self.tree.setAutoFillBackground(False)
        self._hint = widgets.label(
            "Each box is one stage (op) of the pipeline. Select one to highlight it in the charts.", "muted"
        )
        self._hint.setMinimumWidth(10)
        self.arrange([self._hint], self._scroller)

    def show_device(self, shown: ShownDevice) -> None:
        cards = op_cards(shown.diagnosis)
        self.tree.diagram = PipelineDiagram(cards)
        for widget in (self._scroller, self._hint):
            widget.setVisible(bool(cards))
        self._fit_tree()
        self.tree.update()
        QTimer.singleShot(0, self, self._scroll_to_op)  # Wait until the tree has its size.

    def _scroll_to_op(self) -> None:
        selected = self.state.options.selected_op
        for card in self.tree.diagram.cards:
            is_target = card.is_bottleneck if selected is None else card.position == selected
            if is_target:
                centre = self.tree.centre_of(card).toPoint()
                self._scroller.ensureVisible(centre.x(), centre.y(), 70, 45)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tree()

    def _fit_tree(self) -> None:
        available_width = self.width() - 40
        self.tree.max_height = max(100, self.height() * 9 // 20)
        size = (self.tree.diagram.size * self.tree.zoom(available_width)).toSize()
        self.tree.setMinimumSize(QSize(size.width() - 1, size.height()))
        bar_height = self._scroller.horizontalScrollBar().sizeHint().height() if size.width() > available_width else 0
        self._scroller.setFixedHeight(min(size.height() + bar_height + 1, self.tree.max_height))
