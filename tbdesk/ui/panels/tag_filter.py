"""The box for the tag filter. Each panel that shows runs has one, and all of them hold the same text."""

from PySide6.QtWidgets import QLineEdit

from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.refused_filter import REFUSED, RefusalSign


def tag_filter(context: PanelContext) -> QLineEdit:
    def follow() -> None:
        if box.text() != context.linked.tags:
            box.setText(context.linked.tags)

    def filter_again() -> None:
        context.notify(REFUSED)
        context.linked.tags_changed.emit()

    box = widgets.filter_box("Filter tags")
    box.setMinimumWidth(90)
    box.setMaximumWidth(280)
    follow()
    box.textChanged.connect(context.linked.filter_tags)
    context.linked.tags_changed.connect(follow)
    RefusalSign(box, filter_again)
    return box
