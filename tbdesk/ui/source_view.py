"""Source text from a log, highlighted, with one line marked."""

from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from tbdesk.model.pacing import paced
from tbdesk.model.text import printable
from tbdesk.ui.context import PanelContext

_MAX_LINE_LENGTH = 500
_MAX_LINES = 6000
_COLOURS = {
    "Comment": ("#6a737d", "#8b949e"),
    "String": ("#0a6640", "#7ed6a2"),
    "Keyword": ("#a626a4", "#d2a8ff"),
    "Word": ("#a626a4", "#d2a8ff"),
    "Number": ("#9a5b00", "#f0b030"),
    "Builtin": ("#0b6e99", "#79c0ff"),
    "Function": ("#1f4fc4", "#8ab4ff"),
    "Class": ("#1f4fc4", "#8ab4ff"),
    "Decorator": ("#9a5b00", "#f0b030"),
}
"""The colours for the light and the dark theme, keyed by a part of Pygments' name for the token."""


class SourceListing(NamedTuple):
    text: str
    first: int
    """The line number of the first line of `text`."""
    spans: list[list[tuple[int, int, str]]]
    """The spans of each line: start and length in UTF-16 units, as Qt counts, and a key of `_COLOURS`."""


def highlighted(lines: list[str], around: int) -> SourceListing:
    """Highlights Python source; of a very long file, only the part near line `around`. Slow, but thread-safe."""
    from pygments.lexers.python import PythonLexer

    first = max(0, min(around - _MAX_LINES // 2, len(lines) - _MAX_LINES))
    shown = lines[first : first + _MAX_LINES]
    text = "\n".join(printable(line.rstrip("\r\n").expandtabs(4)[:_MAX_LINE_LENGTH]) for line in shown)
    spans: list[list[tuple[int, int, str]]] = [[]]
    column = 0
    for _, token, value in paced(PythonLexer().get_tokens_unprocessed(text + "\n")):
        kind = next((part for part in token if part in _COLOURS), None)
        for index, piece in enumerate(value.split("\n")):
            if index:
                spans.append([])
                column = 0
            length = len(piece) if piece.isascii() else len(piece.encode("utf-16-le")) // 2
            if kind and length:
                spans[-1].append((column, length, kind))
            column += length
    return SourceListing(text, first + 1, spans)


class _Gutter(QWidget):
    def __init__(self, view: "SourceView") -> None:
        super().__init__(view)
        self._view = view

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._view.paint_numbers(painter)


class SourceView(QPlainTextEdit):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self._context = context
        self._listing = SourceListing("", 1, [])
        self._coloured: set[int] = set()
        self.line: int | None = None
        self._gutter = _Gutter(self)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(max(8, self.font().pointSizeF() - 0.5))
        self.setFont(font)
        self.setAccessibleName("Source")
        self.setProperty("role", "card")
        self.setAcceptDrops(False)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.updateRequest.connect(self._colour_visible_lines)
        context.theme_changed.connect(self._mark_line)

    def show_listing(self, listing: SourceListing | None, line: int | None, empty_message: str = "") -> None:
        listing = listing or SourceListing("", 1, [])
        self.setPlaceholderText(empty_message)
        if listing is not self._listing:
            self._listing = listing
            self.setPlainText(listing.text)
        self.line = (
            line if line is not None and listing.text and 0 <= line - listing.first < self.blockCount() else None
        )
        digits = len(str(listing.first + self.blockCount())) + 2
        gutter_width = self.fontMetrics().horizontalAdvance("0") * digits if listing.text else 0
        self.setViewportMargins(gutter_width, 0, 0, 0)
        self._place_gutter()
        self._mark_line()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()
        if self.line is not None and event.oldSize().height() != event.size().height():
            self._mark_line()

    def paint_numbers(self, painter: QPainter) -> None:
        theme = self._context.theme
        painter.setFont(self.font())
        for index, top, height in self._visible_lines():
            number = index + self._listing.first
            painter.setPen(QColor(theme.text if number == self.line else theme.faint))
            painter.drawText(QRect(0, top, self._gutter.width() - 6, height), Qt.AlignmentFlag.AlignRight, str(number))

    def _place_gutter(self) -> None:
        inside = self.contentsRect()
        self._gutter.setGeometry(inside.left(), inside.top(), self.viewportMargins().left(), self.viewport().height())

    def _visible_lines(self) -> list[tuple[int, int, int]]:
        """Returns the index, top and height of each line in view."""
        lines = []
        block = self.firstVisibleBlock()
        while block.isValid():
            box = self.blockBoundingGeometry(block).translated(self.contentOffset())
            if box.top() >= self.height():
                break
            lines.append((block.blockNumber(), round(box.top()), round(box.height())))
            block = block.next()
        return lines

    def _mark_line(self) -> None:
        marks = []
        if self.line is not None:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.document().findBlockByNumber(self.line - self._listing.first))
            mark.format.setBackground(QColor(self._context.theme.selection))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
            self.setTextCursor(mark.cursor)
            self.centerCursor()
        self.setExtraSelections(marks)
        self._coloured.clear()
        self._colour_visible_lines()

    def _colour_visible_lines(self) -> None:
        """Colours only the lines in view. A QSyntaxHighlighter would call into Python for thousands of lines."""
        self._gutter.update()
        lines = [index for index, _, _ in self._visible_lines() if index < len(self._listing.spans)]
        new_lines = [index for index in lines if index not in self._coloured]
        self._coloured.update(new_lines)
        for index in new_lines:
            block = self.document().findBlockByNumber(index)
            ranges = []
            for start, length, kind in self._listing.spans[index]:
                light, dark = _COLOURS[kind]
                style = QTextCharFormat()
                style.setForeground(QColor(dark if self._context.theme.dark else light))
                span = QTextLayout.FormatRange()
                span.start, span.length, span.format = start, length, style
                ranges.append(span)
            block.layout().setFormats(ranges)
        if new_lines:
            # Qt answers each such call by asking for an update, which comes back to this method. So make only one.
            first, last = (self.document().findBlockByNumber(index) for index in (new_lines[0], new_lines[-1]))
            self.document().markContentsDirty(first.position(), last.position() + last.length() - first.position())
