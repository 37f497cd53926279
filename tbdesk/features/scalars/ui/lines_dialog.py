"""The dialog for the labels, order, colours and dashes of lines."""

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QCheckBox, QColorDialog, QDialog, QFormLayout, QListWidget, QWidget

from tbdesk.charts import palette
from tbdesk.model.colours import DASH_NAMES, custom_colour_slot, dash_number, is_baseline_slot, with_dash
from tbdesk.model.math_text import formatted
from tbdesk.model.text import encodable, natural_key, printable
from tbdesk.runs.line_styles import LineChoice, line_choices
from tbdesk.ui import widgets
from tbdesk.ui.charts.label_fields import MathHint, text_box
from tbdesk.ui.charts.pens import paint_swatch
from tbdesk.ui.context import PanelContext

_SAMPLE = QSize(36, 14)
_COLOURS = {"": "Automatic"} | {
    code: name.replace("-", " ").capitalize() for name, code in palette.NAMED_COLOURS.items()
}
_DASHES = ("", *DASH_NAMES)


class LinesDialog(QDialog):
    def __init__(self, parent: QWidget, context: PanelContext, run_counts: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lines")
        self._is_dark = context.theme.dark
        self.choices = line_choices(context.selection)
        self.is_ordered = bool(context.selection.order)
        self._samples: dict[int, QIcon] = {}
        self.list = QListWidget()
        self.list.setIconSize(_SAMPLE)
        self.list.setUniformItemSizes(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setAccessibleName("Lines, in the order of the legend")
        self.list.addItems([""] * len(self.choices))
        self.label, self.hint = text_box("Label"), MathHint()
        self.hint.watch(self.label)
        self.colour = widgets.chooser("Colour", self._choose_colour)
        self.colour.addItems([*_COLOURS.values(), "Other…"])
        self.dash = widgets.chooser("Dashes", lambda index: self._change(dash=_DASHES[index]))
        self.dash.addItems([name.capitalize() or "Automatic" for name in _DASHES])
        self.up = widgets.button("Move &Up", lambda: self._move(-1), tip="The first line is drawn on top")
        self.down = widgets.button("Move Do&wn", lambda: self._move(1))
        self.by_name = widgets.button("Sort by &Name", self._sort_by_name)
        for button in (self.up, self.down, self.by_name):
            button.setAutoDefault(False)
        self.run_counts = QCheckBox("End a group's label with its number of &runs")
        self.run_counts.setChecked(run_counts)
        self._lay_out()
        self.label.textEdited.connect(lambda text: self._change(label=text.strip()))
        self.list.currentRowChanged.connect(self._show_current)
        self._show_rows(range(len(self.choices)))
        self.list.setCurrentRow(0)
        self.list.setFocus()

    def _lay_out(self) -> None:
        page = QWidget()
        form = QFormLayout(page)
        form.setContentsMargins(0, 0, 0, 0)
        form.setSpacing(8)
        for name, widget in (("&Label", self.label), ("&Colour", self.colour), ("&Dashes", self.dash)):
            form.addRow(name, widget)
        left = widgets.column(self.list, widgets.row(self.up, self.down, self.by_name), spacing=8)
        sides = widgets.row(left, widgets.column(page, self.hint, None, self.run_counts, spacing=10), spacing=18)
        buttons = widgets.dialog_buttons(self, "Apply")
        self.setLayout(widgets.column(sides, buttons, margins=(16, 16, 16, 16), spacing=14))
        self.resize(720, 340)

    def _show_rows(self, rows: range) -> None:
        for row in rows:
            choice, item = self.choices[row], self.list.item(row)
            item.setText(printable(encodable(formatted(choice.label) or choice.name)[:200]))
            item.setIcon(self._sample(choice))

    def _show_current(self, row: int) -> None:
        choice = self.choices[row]
        self.label.setText(encodable(choice.label))
        self.label.setPlaceholderText(printable(encodable(choice.name)[:200]))
        self.colour.setCurrentIndex(list(_COLOURS).index(choice.colour) if choice.colour in _COLOURS else len(_COLOURS))
        self.colour.setEnabled(not is_baseline_slot(choice.slot))  # The baseline always has the colour of text.
        self.dash.setCurrentIndex(_DASHES.index(choice.dash))

    def _change(self, **fields: str) -> None:
        row = self.list.currentRow()
        self.choices[row] = self.choices[row]._replace(**fields)  # type: ignore[arg-type]
        self._show_rows(range(row, row + 1))

    def _choose_colour(self, index: int) -> None:
        row = self.list.currentRow()
        if index < len(_COLOURS):
            self._change(colour=list(_COLOURS)[index])
            return
        current = self.choices[row].colour or palette.colour(self.choices[row].slot, self._is_dark)
        if (colour := QColorDialog.getColor(QColor(current), self, "Colour")).isValid():
            self._change(colour=colour.name())
        self._show_current(row)

    def _move(self, by: int) -> None:
        row = self.list.currentRow()
        if 0 <= row + by < len(self.choices):
            self.choices.insert(row + by, self.choices.pop(row))
            self.is_ordered = True
            self._show_rows(range(min(row, row + by), max(row, row + by) + 1))
            self.list.setCurrentRow(row + by)

    def _sort_by_name(self) -> None:
        self.choices.sort(key=lambda choice: natural_key(choice.label or choice.name))
        self.is_ordered = False
        self._show_rows(range(len(self.choices)))
        self._show_current(self.list.currentRow())

    def _sample(self, choice: LineChoice) -> QIcon:
        slot = choice.slot
        if choice.colour and not is_baseline_slot(slot):
            slot = custom_colour_slot(choice.colour)
        slot = with_dash(slot, DASH_NAMES.index(choice.dash) if choice.dash else dash_number(slot))
        if slot not in self._samples:
            pixmap = QPixmap(_SAMPLE * 2)
            pixmap.setDevicePixelRatio(2)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                centre = QPointF(_SAMPLE.width() / 2, _SAMPLE.height() / 2)
                paint_swatch(painter, centre, slot, QColor(palette.colour(slot, self._is_dark)), _SAMPLE.width() - 6)
            self._samples[slot] = QIcon(pixmap)
            self._samples[slot].addPixmap(pixmap, QIcon.Mode.Selected)  # Qt would tint the colour.
        return self._samples[slot]
