"""A dialog that asks for a statistic of a scalar."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.run import tags_of
from tbdesk.model.text import natural_key
from tbdesk.runs.results import likely_result
from tbdesk.runs.selection import RunSelection
from tbdesk.ui import widgets

_STATISTICS = {
    Statistic.LAST: "Last value",
    Statistic.MIN: "Lowest value",
    Statistic.MAX: "Highest value",
    Statistic.AT: "Value at step",
    Statistic.MEAN: "Mean of the last N points",
}


class MetricChooser(QDialog):
    def __init__(
        self, selection: RunSelection, parent: QWidget, title: str, verb: str, take: Callable[[Metric], None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._take = take
        self._tags = sorted(tags_of(selection.all_runs), key=natural_key)
        self.tag = widgets.chooser("Scalar", lambda _: None, 28)
        self.number = QLineEdit("10")
        self.number.setEnabled(False)
        self.statistic = widgets.chooser("Value", lambda index: self.number.setEnabled(index >= 3))
        self.statistic.addItems(list(_STATISTICS.values()))
        self.number.setAccessibleName("Step, or number of points")
        self.number.setValidator(QRegularExpressionValidator("-?[0-9]{1,18}", self))
        likely = likely_result(selection)
        widgets.offer(self.tag, self._tags, -1 if likely is None else self._tags.index(likely))
        page = QWidget()
        form = QFormLayout(page)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("&Scalar", self.tag)
        form.addRow("Value", widgets.row(self.statistic, self.number))
        self.setLayout(widgets.column(page, widgets.dialog_buttons(self, verb), margins=(16, 16, 16, 16), spacing=14))

    def accept(self) -> None:
        if self.number.isEnabled() and not self.number.hasAcceptableInput():
            self.number.setFocus()
            return
        if self._tags:
            statistic = list(_STATISTICS)[self.statistic.currentIndex()]
            number = int(self.number.text()) if self.number.isEnabled() else 0
            self._take(Metric(self._tags[self.tag.currentIndex()], statistic, number))
        super().accept()
