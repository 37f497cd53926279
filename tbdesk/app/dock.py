"""One dock, with its title bar."""

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QColor,
    QContextMenuEvent,
    QGuiApplication,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QSizeGrip, QSizePolicy, QWidget

from tbdesk.app.panels.registry import PanelKind
from tbdesk.ui import widgets
from tbdesk.ui.panels.panel import Panel


def is_on_wayland() -> bool:
    return QGuiApplication.platformName().startswith("wayland")


class _TitleBar(QWidget):
    """The title bar passes the mouse events that it ignores on to the dock, so that the dock can be dragged."""

    def __init__(self, dock: "Dock", kind: PanelKind) -> None:
        super().__init__()
        self.collapsed = False
        self._dock = dock
        more = widgets.icon_button(
            "more", f"Float or close {kind.title}", lambda: dock.show_menu(more.mapToGlobal(more.rect().bottomLeft()))
        )
        title = widgets.label(kind.title, "heading" if kind.at_side else "tab")
        margins = (12, 9, 6, 3) if kind.at_side else (0, 0, 10, 0)
        self.row = widgets.row(title, None, more, margins=margins, spacing=0)
        self.setLayout(self.row)

    def sizeHint(self) -> QSize:
        return QSize(0, 0) if self.collapsed else super().sizeHint()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0) if self.collapsed else super().minimumSizeHint()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """On Wayland, only the compositor can move a window. Qt's own dragging leaves it in place on many of them."""
        is_left_press = event.type() == QEvent.Type.MouseButtonPress and event.button() == Qt.MouseButton.LeftButton
        if is_left_press and is_on_wayland() and self._dock.isFloating():
            self._dock.windowHandle().startSystemMove()
        else:
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._dock.show_menu(event.globalPos())


class Dock(QDockWidget):
    """A dock is empty and hidden until its data first arrives. It exists before that to keep its place in a layout."""

    panel: Panel
    closed_by_user = Signal()

    def __init__(self, kind: PanelKind, window: QMainWindow) -> None:
        super().__init__(kind.title, window)
        self.kind = kind
        self.has_panel = False
        self.setObjectName(kind.name)
        self.setAutoFillBackground(True)
        expanding, preferred = QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred
        self.setSizePolicy(preferred if kind.at_side else expanding, preferred if kind.is_compact else expanding)

    def set_panel(self, panel: Panel) -> None:
        """The title bar is made only now, as making one for every dock would slow the launch."""
        self._title = _TitleBar(self, self.kind)
        self.setTitleBarWidget(self._title)
        self._grip = QSizeGrip(self)
        self._grip.setVisible(self.isFloating())
        self.topLevelChanged.connect(self._grip.setVisible)
        self.panel = panel
        self.has_panel = True
        self.setWidget(panel)
        panel.setAccessibleName(self.kind.title)
        for widget in panel.title_widgets:
            self._title.row.insertWidget(self._title.row.count() - 1, widget)
        self.visibilityChanged.connect(panel.set_in_view)

    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        self.closed_by_user.emit()

    def show_menu(self, position: QPoint) -> None:
        def fill(menu: QMenu) -> None:
            floating = self.isFloating()
            menu.addAction(
                f"{'Dock' if floating else 'Float'} {self.kind.title}", lambda: self.setFloating(not floating)
            )
            menu.addAction(f"Close {self.kind.title}", self.close)

        widgets.popup_menu(self.window(), position, fill)

    def set_tabbed(self, tabbed: bool) -> None:
        """A tab already shows the dock's title, so the title bar of a tabbed dock is collapsed."""
        if tabbed != self._title.collapsed:
            self._title.collapsed = tabbed
            self._title.updateGeometry()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.has_panel:
            self._grip.setGeometry(self.width() - 15, self.height() - 15, 14, 14)
            self._grip.raise_()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.isFloating() and self.has_panel:  # The system draws no frame around a dock with a custom title bar.
            with QPainter(self) as painter:
                painter.setPen(QColor(self.panel.context.theme.faint))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
