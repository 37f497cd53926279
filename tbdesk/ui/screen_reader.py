"""Tells a screen reader what has changed in a widget that paints its own contents."""

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QWidget

from tbdesk.model.text import encodable, printable


def announce(widget: QWidget, text: str) -> None:
    """The text is spoken at once, and stays as the widget's description, where it can be read again."""
    text = printable(encodable(text))
    widget.setAccessibleDescription(text)
    if not widget.hasFocus():  # Screen readers speak a new description only for the widget that has the focus.
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))
