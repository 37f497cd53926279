"""The filter of tags, of which each panel of runs shows a copy."""

from PySide6.QtWidgets import QLineEdit

from tbdesk.app.workbench import Workbench
from tbdesk.ui import widgets


def tag_filter(bench: Workbench) -> QLineEdit:
    def follow() -> None:
        if box.text() != bench.tags:
            box.setText(bench.tags)

    box = widgets.filter_box("Filter tags")
    box.setMinimumWidth(90)
    box.setMaximumWidth(280)
    follow()
    box.textChanged.connect(bench.filter_tags)
    bench.tags_changed.connect(follow)
    return box
