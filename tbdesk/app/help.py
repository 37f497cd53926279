"""The Help menu's list of shortcuts."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QFrame, QScrollArea, QWidget

from tbdesk.ui import widgets
from tbdesk.ui.keys import with_key_names

_CHARTS = [
    ("Hover", "Show the logged values"),
    ("Drag", "Zoom to a box"),
    ("Shift+drag, middle drag", "Pan"),
    (with_key_names("Ctrl+wheel, pinch, + and −"), "Zoom"),
    ("Shift+arrows", "Pan"),
    ("Double-click, F", "Fit everything"),
    ("Enter; Esc", "Fill the panel; go back"),
    ("Right-click, Menu key", "Axes, limits, save"),
    ("Arrows", "Go to another chart"),
    ("Drag a scalar chart’s title", "Add it to another chart, or move it"),
    ("Drag its lower right corner", "Resize it"),
]
_POINTER = [
    ("P; Esc", "Show it on the current chart; hide it"),
    ("Arrows", "Go to the next value, and read it"),
    (with_key_names("Ctrl+arrows; Home, End"), "Move further; go to the left or right edge"),
    ("Enter", "Click"),
    ("Space, arrows, Space", "Drag: zoom, select a range, or draw a lasso"),
]
_RUNS = [
    ("Click the box, Space", "Show or hide"),
    ("Double-click, Enter", "Show only this run; repeat to undo"),
    ("Shift+click the box", "Show or hide its whole group"),
    ("F2; Del", "Set an alias; hide from the table"),
]
_TRACES = [("W, S; A, D", "Zoom in, out; go left, right"), ("Enter in the search", "Go to the next span")]
_GRAPHS = [
    ("Enter; Backspace", "Open a scope; close the one around"),
    ("U; T", "Unfold copies; trace inputs"),
]
_SCENES = [(with_key_names("Drag, Ctrl+arrows"), "Turn in 3D")]
_JOBS = [("Click a bar, row or line", "Select that job; Esc deselects it"), ("Double-click a row, Enter", "Zoom to it")]


def show_shortcuts(parent: QWidget, shortcuts: list[tuple[str, str]]) -> None:
    def form(*groups: tuple[str, list[tuple[str, str]]]) -> QWidget:
        page = QWidget()
        layout = QFormLayout(page)
        layout.setHorizontalSpacing(18)
        for title, rows in groups:
            layout.addRow(widgets.label(title, "heading"))
            for keys, effect in rows:
                layout.addRow(widgets.label(keys, "muted"), widgets.label(effect))
        return page

    dialog = QDialog(parent)
    dialog.setWindowTitle("Shortcuts and Gestures")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    forms = widgets.row(
        form(
            ("Charts", _CHARTS),
            ("The keyboard’s pointer", _POINTER),
            ("Runs", _RUNS),
            ("Jobs", _JOBS),
            ("Traces", _TRACES),
            ("Graphs", _GRAPHS),
            ("Meshes", _SCENES),
        ),
        form(("Everywhere", shortcuts)),
    )
    page = QWidget()
    scroller = QScrollArea(widgetResizable=True)
    page.setLayout(forms)
    scroller.setWidget(page)
    scroller.setFrameShape(QFrame.Shape.NoFrame)
    dialog.setLayout(widgets.column(scroller, buttons, margins=(12, 12, 12, 12)))
    dialog.resize((page.sizeHint() + QSize(40, 70)).boundedTo(parent.screen().availableSize() * 0.9))
    dialog.open()


def show_about(parent: QWidget) -> None:
    from tbdesk.app.about import AboutDialog

    AboutDialog(parent).open()
