"""The dialog that creates or edits a custom chart."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from tbdesk.expressions.filtering import matcher
from tbdesk.features.scalars.options import name_for
from tbdesk.features.scalars.ui.axis_chooser import AxisChooser
from tbdesk.model.charts import ChartSpec
from tbdesk.model.text import natural_key, printable
from tbdesk.ui import widgets
from tbdesk.ui.panels.refused_filter import RefusalSign

_ON, _OFF = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ChartDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        chart: ChartSpec,
        tags: frozenset[str],
        tag_filter: str,
        done: Callable[[ChartSpec], None],
        merge: Callable[[str, tuple[str, ...]], None],
    ) -> None:
        """`merge` is called instead of `done` if the tags are names of one metric. It gets the title and the tags."""
        super().__init__(parent)
        self.setWindowTitle("Edit Chart" if chart.tags else "New Chart")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(480, 520)
        self._chart = chart
        self._tags = [*chart.tags, *sorted(tags - set(chart.tags), key=natural_key)]
        self.name = QLineEdit(chart.name if chart.name != name_for(chart.tags) else "")
        self.x_axis = AxisChooser(lambda: tags, lambda _: None, may_follow=True)
        self.x_axis.show_choice((chart.x, chart.x_tag))
        self.filter = widgets.filter_box("Filter tags")
        self.filter.textChanged.connect(self._filter)
        RefusalSign(self.filter, lambda: self._filter(self.filter.text()))
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setAccessibleName("Tags")
        self.list.setProperty("role", "card")
        self.list.setHeaderLabels(["Scalar", "Second y axis"])
        self.list.setSelectionBehavior(QTreeWidget.SelectionBehavior.SelectItems)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.setColumnWidth(1, self.fontMetrics().horizontalAdvance("Second y axis") + 30)
        self.items = [QTreeWidgetItem([printable(tag[:300])]) for tag in self._tags]
        for tag, item in zip(self._tags, self.items, strict=True):
            item.setCheckState(0, _ON if tag in chart.tags else _OFF)
            item.setCheckState(1, _ON if tag in chart.right else _OFF)
        self.list.addTopLevelItems(self.items)
        self.list.itemChanged.connect(self._apply_tick)
        form = QFormLayout()
        form.addRow("&Title", self.name)
        form.addRow("&X axis", self.x_axis)
        self._buttons = widgets.dialog_buttons(self, "Done")
        self.merges = QCheckBox("&Merge into one scalar: these are names of the same metric")
        self.merges.setToolTip("Each run uses the first of these tags that it has. Tables and groups can use it too.")
        self.merges.toggled.connect(self._show_chart)
        layout = widgets.column(
            self.filter, self.list, self.merges, self._buttons, margins=(16, 16, 16, 16), spacing=10
        )
        layout.insertLayout(0, form)
        self.setLayout(layout)
        self.accepted.connect(lambda: merge(self._title, self._chart.tags) if self._is_merging else done(self.chart))
        self._show_chart()
        self.filter.setText(tag_filter)
        self.filter.setFocus()

    @property
    def chart(self) -> ChartSpec:
        right = set(self._chart.right)
        x, x_tag = self.x_axis.choice
        tags = self._chart.tags
        return replace(
            self._chart, name=self._title, right=tuple(tag for tag in tags if tag in right), x=x, x_tag=x_tag
        )

    @property
    def _is_merging(self) -> bool:
        return self.merges.isChecked() and len(self._chart.tags) > 1

    @property
    def _title(self) -> str:
        return self.name.text().strip() or self._default_title

    @property
    def _default_title(self) -> str:
        tags = self._chart.tags
        return f"{tags[0]} (merged)" if self._is_merging else name_for(tags)

    def _apply_tick(self, item: QTreeWidgetItem, column: int) -> None:
        """Keeps the tags in the order in which they were ticked, since that order decides their dash patterns."""
        tag = self._tags[self.list.indexOfTopLevelItem(item)]
        is_on = item.checkState(column) == _ON

        def updated(tags: tuple[str, ...]) -> tuple[str, ...]:
            others = tuple(other for other in tags if other != tag)
            return (*others, tag) if is_on else others

        # A tag can be on the second axis only if it is in the chart.
        if column == 0:
            self._chart = replace(self._chart, tags=updated(self._chart.tags))
            if not is_on:
                item.setCheckState(1, _OFF)
        else:
            self._chart = replace(self._chart, right=updated(self._chart.right))
            if is_on:
                item.setCheckState(0, _ON)
        self._show_chart()

    def _show_chart(self) -> None:
        self.name.setPlaceholderText(printable(self._default_title))
        self.merges.setEnabled(len(self._chart.tags) > 1)
        self.x_axis.setEnabled(not self._is_merging)
        self.list.setColumnHidden(1, self._is_merging)
        self._buttons.buttons()[0].setEnabled(bool(self._chart.tags))

    def _filter(self, text: str) -> None:
        matches = matcher(text)
        for tag, item in zip(self._tags, self.items, strict=True):
            item.setHidden(not matches(tag))
