"""Small widgets in tbdesk's style. `role` names a rule of resources/themes/widgets.qss."""

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QPushButton,
    QSlider,
    QSplitter,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from tbdesk.model.text import encodable, printable
from tbdesk.ui.theme import icon

_MAX_TOOLTIP_LENGTH = 1000
_HANDLE_WIDTH = 14  # As in the style sheet.


def label(text: str = "", role: str = "") -> QLabel:
    """Returns a plain-text label. Qt would otherwise guess whether a name from a log is HTML."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    return widget


def tooltip(text: str) -> str:
    """Returns HTML that shows `text` literally, since Qt's tooltips have no plain-text mode."""
    lines = [html.escape(printable(line)) for line in encodable(text[:_MAX_TOOLTIP_LENGTH]).split("\n")]
    return f"<p style='white-space: {'pre' if len(text) < 100 else 'pre-wrap'}'>{'<br>'.join(lines)}</p>"


def caption(text: str) -> str:
    """Escapes `text` for buttons and menus, where `&` would mark a shortcut."""
    return printable(encodable(text)).replace("&", "&&")


def button(text: str, action: Callable[[], object], role: str = "", tip: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: action())
    return widget


def icon_button(icon_name: str, name: str, action: Callable[[], object]) -> QToolButton:
    """The button takes no keyboard focus, so its action must be in a menu too."""
    widget = QToolButton()
    widget.setProperty("role", "icon")
    widget.setIcon(icon(icon_name))
    widget.setAccessibleName(name)
    widget.setToolTip(name)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.clicked.connect(lambda: action())
    return widget


class _FilterBox(QLineEdit):
    def event(self, event: QEvent) -> bool:
        """Once there is no typing left to undo, Ctrl+Z goes to the window."""
        is_undo = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo)
        if is_undo and event.type() == QEvent.Type.ShortcutOverride and not self.isUndoAvailable():
            return False
        return super().event(event)


def filter_box(name: str) -> QLineEdit:
    box = _FilterBox()
    box.setPlaceholderText(name)
    box.setAccessibleName(name)
    box.setToolTip("Part of a name, or a regular expression")
    box.setClearButtonEnabled(True)
    box.setAcceptDrops(False)  # The window must get a folder that is dropped here.
    return box


class Chooser(QComboBox):
    """Shortens an entry that does not fit in the middle. Qt would cut off its end, often inside a letter."""

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(control, option, field, self).width()
        option.currentText = self.fontMetrics().elidedText(option.currentText, Qt.TextElideMode.ElideMiddle, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


class Slider(QSlider):
    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setMinimumWidth(50)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Moves the handle straight to the click, and not one page towards it."""
        if event.button() == Qt.MouseButton.LeftButton:
            position, length = round(event.position().x()) - _HANDLE_WIDTH // 2, self.width() - _HANDLE_WIDTH
            self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), position, max(1, length)))
        super().mousePressEvent(event)


def chooser(name: str, choose: Callable[[int], object], letters: int = 0) -> QComboBox:
    """Returns a combo box that is `letters` characters wide, or by default as wide as its entries."""
    box = style_chooser(Chooser(), name, letters)
    box.activated.connect(choose)
    return box


def style_chooser(box: QComboBox, name: str, letters: int) -> QComboBox:
    policy = QComboBox.SizeAdjustPolicy
    box.setSizeAdjustPolicy(policy.AdjustToMinimumContentsLengthWithIcon if letters else policy.AdjustToContents)
    box.setMinimumContentsLength(letters)
    box.setAccessibleName(name)
    box.setToolTip(name)
    return box


def offer(box: QComboBox, entries: Sequence[str], current: int) -> None:
    """Sets the entries of a combo box. If they have not changed, an open list is not disturbed."""
    texts = [printable(entry) for entry in entries]
    if texts != [box.itemText(index) for index in range(box.count())]:
        box.clear()
        box.addItems(texts)
        box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 24, 600))
    box.setCurrentIndex(current)


def menu_button(text: str, fill: Callable[[QMenu], None]) -> QPushButton:
    """`fill` is called each time the menu opens."""
    widget = button(text, lambda: None, "menu")
    menu = QMenu(widget)

    def refill() -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()  # Clearing a menu removes its submenus, but does not delete them.
        menu.clear()
        fill(menu)

    menu.aboutToShow.connect(refill)
    widget.setMenu(menu)
    return widget


def dialog_buttons(dialog: QDialog, accept_text: str) -> QDialogButtonBox:
    buttons = QDialogButtonBox()
    buttons.addButton(accept_text, QDialogButtonBox.ButtonRole.AcceptRole).setProperty("role", "primary")
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def list_view(name: str) -> QTableView:
    return style_list(QTableView(), name)


def style_list(view: QTableView, name: str) -> QTableView:
    view.setProperty("role", "list")
    view.setAccessibleName(name)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.horizontalHeader().setHighlightSections(False)
    view.horizontalHeader().setSectionsClickable(False)
    rows = view.verticalHeader()
    rows.hide()
    rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    rows.setMinimumSectionSize(10)
    rows.setDefaultSectionSize(view.fontMetrics().height() + 11)
    return view


Item = QWidget | QBoxLayout | None


def row(*items: Item, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 8) -> QBoxLayout:
    """An item that is None adds stretchable space."""
    return _filled(QHBoxLayout(), items, margins, spacing)


def column(*items: Item, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margins, spacing)


def _filled(
    layout: QBoxLayout, items: tuple[Item, ...], margins: tuple[int, int, int, int], spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


def splitter(horizontal: bool, *shares: tuple[QWidget, int], gap: int = 8) -> QSplitter:
    split = QSplitter(Qt.Orientation.Horizontal if horizontal else Qt.Orientation.Vertical, handleWidth=gap)
    for index, (widget, share) in enumerate(shares):
        split.addWidget(widget)
        split.setStretchFactor(index, share)
    split.setSizes([1000 * share for _, share in shares])
    split.setCollapsible(0, False)
    return split


def holder(layout: QBoxLayout) -> QWidget:
    """Wraps a layout in a widget."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def popup_menu(parent: QWidget, position: QPoint, fill: Callable[[QMenu], None]) -> None:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill(menu)
    menu.popup(position)


def add_switch(menu: QMenu, text: str, checked: bool, change: Callable[[bool], object]) -> None:
    """Adds a checkable entry. `change` is called with the new state."""
    action = menu.addAction(text)
    action.setCheckable(True)
    action.setChecked(checked)
    action.triggered.connect(lambda: change(not checked))


def focus_text(box: QLineEdit) -> None:
    box.activateWindow()
    box.setFocus()
    box.selectAll()
