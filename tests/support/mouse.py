"""Mouse events that are sent to the window, so that Qt decides which widget or scene item gets them."""

from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest

from tests.support.window import LEFT, PLAIN


class Mouse:
    """Takes positions in the pixels of one widget."""

    def __init__(self, app, widget):
        self.app, self.widget, self.handle = app, widget, app.window.windowHandle()

    def in_window(self, place):
        return self.widget.mapTo(self.app.window, place)

    def move(self, place):
        QTest.qWait(15)  # pyqtgraph drops a move that comes within 10 ms of the one before.
        QTest.mouseMove(self.handle, self.in_window(place))
        self.app.settle()

    def drag(self, start, end, modifiers=PLAIN):
        self.move(start)
        QTest.mousePress(self.handle, LEFT, modifiers, self.in_window(start))
        self.move((start + end) / 2)
        self.move(end)
        QTest.mouseRelease(self.handle, LEFT, modifiers, self.in_window(end))
        self.app.settle()

    def wheel(self, place, notches, modifiers=PLAIN):
        QTest.wheelEvent(self.handle, QPointF(self.in_window(place)), QPoint(0, 120 * notches), QPoint(), modifiers)
        self.app.settle()
