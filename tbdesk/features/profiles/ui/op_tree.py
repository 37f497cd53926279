"""The widget that shows a pipeline's ops, and lets the user select one."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tbdesk.features.profiles.figures.tree import OpCard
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
