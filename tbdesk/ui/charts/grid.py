"""A scrolling grid of charts in collapsible sections. Only the charts in view exist."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QFontMetricsF,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QMenu, QWidget

from tbdesk.charts.board import SectionLayout
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.charts.canvas import FigureMaker
from tbdesk.ui.charts.chart import Chart
from tbdesk.ui.charts.chart_menu import fill_chart_menu
from tbdesk.ui.charts.exports import Exports
from tbdesk.ui.charts.grid_layout import MARGIN, GridItem, GridLayout, Sections
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.pens import PaintTarget
from tbdesk.ui.charts.readout import Readout
from tbdesk.ui.charts.scheduler import PaintPriority
from tbdesk.ui.charts.text import chart_font, fitted
from tbdesk.ui.keys import ARROWS, is_key
from tbdesk.ui.models.rows import LEFT
from tbdesk.ui.theme import icon
from tbdesk.workspace.charts import ChartSize

_ZOOM_KEYS: dict[int, float] = {Qt.Key.Key_Plus: 2, Qt.Key.Key_Equal: 2, Qt.Key.Key_Minus: 0.5}
_PAN_PIXELS = 40
_REPAINT_MILLISECONDS = 2


class ChartGrid(QAbstractScrollArea):
    """The grid keeps the focus, since its charts are recycled. `current` is the item that the keyboard acts on."""

    folded = Signal()
    """Emitted when a section is collapsed or expanded, or a chart is maximised or restored."""

    def __init__(
        self, group: ChartGroup, maker: Callable[[str], FigureMaker], exports: Exports, columns: int | None = None
    ) -> None:
        super().__init__()
        self.charts: dict[str, Chart] = {}
        self.current: GridItem | None = None
        self.maximised: str | None = None
        self.chart_class: Callable[[ChartGroup, Readout, QWidget], Chart] = Chart
        self.headings: Mapping[str, str] = {}
        """The text to show for a section, where that is not its name."""
        self.sizes: Mapping[str, ChartSize] = {}
        self.add_to_menu: Callable[[str, QMenu], None] = lambda key, menu: None
        self.readout = Readout(self)
        self._pending_maximised: str | None = None
        """The key of a chart to maximise once it has loaded."""
        self._group, self._maker, self._exports = group, maker, exports
        self._columns = columns
        self._spare_charts: list[Chart] = []
        self._sections: Sections = ()
        self._collapsed: set[str] = set()
        self._empty_message = ""
        self._section_layouts: Mapping[str, SectionLayout] | None = None
        self._layout = GridLayout((), (), 0, 0, 0)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setProperty("role", "canvas")
        self.verticalScrollBar().setSingleStep(32)
        self._repaint_timer = QTimer(self, singleShot=True, interval=_REPAINT_MILLISECONDS)
        self._repaint_timer.timeout.connect(self._repaint)
        group.view_changed.connect(self._show_view)
        group.cursor_moved.connect(self._follow_pointer)
        group.context.linked.highlight_changed.connect(self._follow_pointer)
        group.context.linked.step_changed.connect(self._repaint)
        group.context.theme_changed.connect(self.redraw)

    @property
    def keys(self) -> list[str]:
        """The charts that match the filter, or the one that fills the panel."""
        return [key for _, keys in self._sections for key in keys] if self.maximised is None else [self.maximised]

    @property
    def target(self) -> str | None:
        """The chart that commands act on: the one under the pointer, or else the one last clicked or moved to."""
        pointed = (key for key, chart in self.charts.items() if chart.is_pointed_at)
        current = self.current.key if self.current and self.current.key in self.charts else None
        return next(pointed, current) if self.maximised is None else self.maximised

    def show_sections(
        self, sections: Sections, empty_message: str, section_layouts: Mapping[str, SectionLayout] | None = None
    ) -> None:
        """`empty_message` is shown if there are no sections."""
        self._sections, self._empty_message, self._section_layouts = sections, empty_message, section_layouts
        wanted = self._pending_maximised if self.maximised is None else self.maximised
        exists = wanted is not None and self.section_of(wanted) is not None
        self._set_maximised(wanted if exists else None)
        if exists:
            self._pending_maximised = None
        self._arrange()

    def section_of(self, key: str) -> tuple[str, list[str]] | None:
        return next((section for section in self._sections if key in section[1]), None)

    @property
    def cell(self) -> tuple[int, float, float]:
        """The number of columns, the width of a column with its gap, and a chart's default height."""
        return self._layout.columns, *self._layout.cell

    @property
    def folding(self) -> tuple[tuple[str, ...], str | None]:
        """The collapsed sections and the maximised chart, as `fold` takes them."""
        return tuple(sorted(self._collapsed)), self._pending_maximised if self.maximised is None else self.maximised

    def fold(self, collapsed: tuple[str, ...], maximised: str | None) -> None:
        self._collapsed = set(collapsed)
        self._pending_maximised = maximised
        self.maximised = None
        self.show_sections(self._sections, self._empty_message, self._section_layouts)

    def reveal(self, key: str) -> None:
        if section := self.section_of(key):
            self._collapsed.discard(section[0])
            self.maximise(None)
            self._arrange()
            self._move_to(GridItem(section[0], key))
            self.setFocus()

    def redraw(self, new_data: bool = False) -> None:
        for chart in self.charts.values():
            chart.redraw(new_data)

    def maximise(self, key: str | None) -> None:
        self._pending_maximised = None
        if key != self.maximised and (key is None or self.section_of(key)):  # A menu may outlive its chart.
            self._set_maximised(key)
            self._arrange()
            self.folded.emit()

    def _set_maximised(self, key: str | None) -> None:
        self.maximised = key
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAsNeeded if key is None else policy.ScrollBarAlwaysOff)

    def collapse_all(self, collapsed: bool) -> None:
        self._collapsed = {name for name, _ in self._sections} if collapsed else set()
        self._arrange()
        self.folded.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._place_charts()

    def hideEvent(self, event: QHideEvent) -> None:
        for chart in self.charts.values():
            chart.forget_pointer()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason) and not self.current:
            self._move_to(next((item for item, _ in self._in_view()), None))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        hit = (item for item, rect in self._in_view() if rect.contains(event.position().toPoint()))
        if (item := next(hit, None)) and item.key is None and event.button() == Qt.MouseButton.LeftButton:
            self._toggle(item.section)
        self._move_to(None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Keyboard and (chart := self._target_chart()):
            self._show_menu(chart, chart.mapToGlobal(chart.rect().center()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, chart = event.key(), self._target_chart()
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if chart is None and is_key(event, "P"):  # The pointer then starts in the first chart in view.
            chart = next((self.charts[item.key] for item, _ in self._in_view() if item.key is not None), None)
        if chart and chart.take_key(event):
            return
        if chart and key in ARROWS and (shifted or self.maximised is not None):
            chart.pan(-_PAN_PIXELS * ARROWS[key][0], -_PAN_PIXELS * ARROWS[key][1])
        elif key in ARROWS and self._layout.rows:
            visible = [item for item, _ in self._in_view()]
            self._move_to(self._layout.neighbour(self.current, *ARROWS[key]) if self.current in visible else visible[0])
        elif chart and key in _ZOOM_KEYS:
            chart.zoom(_ZOOM_KEYS[key])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            if chart:
                self._toggle_maximised(chart.key)
            elif self.current and self.current.key is None:
                self._toggle(self.current.section)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.verticalScrollBar().setValue(0 if key == Qt.Key.Key_Home else self._layout.height)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._group.context.theme
        bold = chart_font(PaintTarget.SCREEN, 13, bold=True)
        with QPainter(self.viewport()) as painter:
            painter.setPen(QColor(theme.muted))
            if not self._sections:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(20, 0, -20, 0), flags, printable(self._empty_message))
            for item, rect in self._in_view():
                if item.key is not None or not rect.intersects(event.rect()):
                    continue
                arrow = icon("chevron-right" if item.section in self._collapsed else "chevron-down")
                arrow.paint(painter, QRect(rect.left() - 1, rect.center().y() - 6, 14, 14))
                name = fitted(self._heading(item.section), QFontMetricsF(bold), rect.width() - 80)
                painter.setFont(bold)
                painter.setPen(QColor(theme.accent if item == self.current else theme.text))
                painter.drawText(rect.adjusted(17, 0, 0, 0), LEFT, name)
                indent = 27 + painter.fontMetrics().horizontalAdvance(name)
                painter.setFont(chart_font(PaintTarget.SCREEN, 12))
                painter.setPen(QColor(theme.muted))
                painter.drawText(rect.adjusted(indent, 0, 0, 0), LEFT, f"{self._layout.sizes[item.section]:,}")

    def _heading(self, section: str) -> str:
        return self.headings.get(section) or section.removesuffix(" /") or "General"

    def _in_view(self) -> list[tuple[GridItem, QRect]]:
        if self.maximised is not None:
            return [(GridItem("", self.maximised), self.viewport().rect().adjusted(MARGIN, 6, -MARGIN, -MARGIN))]
        top = self.verticalScrollBar().value()
        return [(item, rect.translated(0, -top)) for item, rect in self._layout.between(top, top + self.height())]

    def _arrange(self) -> None:
        bar, before = self.verticalScrollBar(), self._layout
        # Always leave room for the scroll bar. Otherwise it and the layout could keep changing each other.
        width = self.width() - bar.sizeHint().width() + MARGIN - 1
        self._layout = GridLayout(
            self._sections,
            self._collapsed,
            width,
            self.height(),
            self.fontMetrics().height() + 16,
            self._columns,
            self._section_layouts,
            self.sizes,
        )
        top = bar.value()
        if top and before.rows:  # The top row stays in place when charts are added above it.
            anchor = before.rows[before.row_at(top)]
            if place := self._layout.find(anchor.items[0]):
                top += self._layout.rows[place[0]].top - anchor.top
        bar.setRange(0, max(0, self._layout.height - self.height()))
        bar.setPageStep(self.height())
        bar.setValue(top)
        self._place_charts()

    def _place_charts(self) -> None:
        wanted = {item.key: (item, rect) for item, rect in self._in_view() if item.key is not None}
        for key in self.charts.keys() - wanted.keys():
            unused = self.charts.pop(key)
            unused.forget_pointer()
            unused.bind(None, None)
            self._spare_charts.append(unused)
        for key, (item, rect) in wanted.items():
            chart = self.charts.get(key)
            if chart is None:
                chart = self.charts[key] = self._spare_charts.pop() if self._spare_charts else self._new_chart()
                chart.bind(key, self._maker(key))
                chart.setAccessibleName(f"Chart of {printable(key)}")
            if rect.topLeft() != chart.pos():
                chart.forget_pointer()
            chart.is_current = item == self.current and self.maximised is None
            chart.back_button.setVisible(self.maximised is not None)
            chart.setGeometry(rect)
            chart.arrange()
            chart.show()
        for chart in self._spare_charts:
            chart.hide()
        self.viewport().update()

    def make_spare_charts(self, count: int) -> None:
        """Makes charts ahead of their use. Making them while the grid is first shown would stall the window."""
        for _ in range(count - len(self.charts) - len(self._spare_charts)):
            self._spare_charts.append(self._new_chart())
            self._spare_charts[-1].hide()

    def _new_chart(self) -> Chart:
        chart = self.chart_class(self._group, self.readout, self.viewport())
        chart.pressed.connect(lambda: self._select_clicked(chart))
        chart.menu_requested.connect(partial(self._show_menu, chart))
        chart.restore_requested.connect(lambda: self.maximise(None))
        return chart

    def _target_chart(self) -> Chart | None:
        return None if self.target is None else self.charts.get(self.target)

    def _select_clicked(self, chart: Chart) -> None:
        self.setFocus()
        if self.maximised is None:
            self._move_to(next((item for item, _ in self._in_view() if item.key == chart.key), None), scroll=False)

    def _move_to(self, item: GridItem | None, scroll: bool = True) -> None:
        self.current = item
        description = ""
        if item:
            description = printable(self._heading(item.section) if item.key is None else item.key)
        self.setAccessibleDescription(description)
        if scroll and item and (place := self._layout.find(item)):
            row, bar = self._layout.rows[place[0]], self.verticalScrollBar()
            min_scroll = row.top + row.height + MARGIN - self.height()
            max_scroll = row.top if place[0] > 1 else 0  # The first heading stays in view with the row below it.
            bar.setValue(min(max(bar.value(), min_scroll), max_scroll))
            for chart in self.charts.values():
                chart.forget_pointer()  # Commands follow the keyboard until the pointer moves again.
        self._place_charts()
        self._repaint()

    def _toggle(self, section: str) -> None:
        self._collapsed ^= {section}
        self._arrange()
        self.folded.emit()

    def _toggle_maximised(self, key: str | None) -> None:
        self.maximise(key if self.maximised is None else None)
        self.setFocus()

    def _show_menu(self, chart: Chart, place: QPoint) -> None:
        chart.forget_pointer()
        toggle = partial(self._toggle_maximised, chart.key)
        _, section_keys = self.section_of(chart.key or "") or ("", [])
        fill = partial(fill_chart_menu, chart, self._exports, self.keys, section_keys, toggle, self.add_to_menu)
        widgets.popup_menu(self, place, fill)

    def _show_view(self, key: str | None) -> None:
        for chart_key, chart in self.charts.items():
            if key is None or self._group.view_key(key) == self._group.view_key(chart_key):
                chart.redraw(priority=PaintPriority.URGENT if chart_key == self.target else PaintPriority.NORMAL)

    def _repaint(self) -> None:
        for chart in self.charts.values():
            chart.viewport().update()

    def _follow_pointer(self) -> None:
        """The chart under the pointer goes first. Together with all the others, it could stall the window."""
        for chart in self.charts.values():
            if chart.is_pointed_at:
                chart.viewport().update()
        if not self._repaint_timer.isActive():
            self._repaint_timer.start()
