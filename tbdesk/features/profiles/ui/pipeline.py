"""The Pipeline panel."""

from PySide6.QtCore import QEvent, QPointF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.tree import OpCard, op_cards
from tbdesk.features.profiles.tables import queue_columns
from tbdesk.features.profiles.ui.base import ProfilePanel
from tbdesk.features.profiles.ui.diagram import PipelineDiagram
from tbdesk.features.profiles.ui.state import ProfileState
from tbdesk.ui import widgets
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.context import PanelContext

_MIN_ZOOM = 0.8
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}


class OpTree(QWidget):
    def __init__(self, context: PanelContext, state: ProfileState) -> None:
        super().__init__()
        self._context, self._state = context, state
        self.diagram = PipelineDiagram([])
        self.max_height = 100
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Ops of the pipeline; the arrow keys select one")
        self.setProperty("role", "canvas")
        context.linked.highlight_changed.connect(self.update)

    def zoom(self, width: int) -> float:
        size = self.diagram.size
        return min(1, max(_MIN_ZOOM, min(width / size.width(), (self.max_height - 2) / size.height())))

    def centre_of(self, card: OpCard) -> QPointF:
        return self.diagram.rect(card).center() * self.zoom(self.width())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.hasFocus():
                painter.fillRect(0, 0, self.width(), 1, QColor(self._context.theme.accent))
            painter.scale(self.zoom(self.width()), self.zoom(self.width()))
            self.diagram.draw(
                painter,
                PaintStyle(self._context.theme, PaintTarget.SCREEN, 1),
                self._context.linked.highlighted,
                self._context.linked.pinned,
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        card = self._card_at(event.position())
        self._context.linked.highlight(card.key if card else None)
        self.setToolTip(widgets.tooltip("\n".join((card.title, *card.lines))) if card else "")

    def leaveEvent(self, event: QEvent) -> None:
        self._context.linked.highlight(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        card = self._card_at(event.position())
        position = card.position if card else None
        self._state.change(selected_op=None if position == self._state.options.selected_op else position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _STEPS:
            super().keyPressEvent(event)
            return
        # The consumer's card, which has no position, means "no selection".
        positions = [card.position for card in self.diagram.cards]
        index = positions.index(self._state.options.selected_op) + _STEPS[event.key()]
        card = self.diagram.cards[index % len(positions)]
        self.setAccessibleDescription(", ".join((card.title, *card.lines)))
        self._state.change(selected_op=card.position)

    def _card_at(self, point: QPointF) -> OpCard | None:
        point = point / self.zoom(self.width())
        return next((card for card in self.diagram.cards if self.diagram.rect(card).contains(point)), None)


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
        self._hint = widgets.label("Click an op to highlight it in every panel.", "muted")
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
