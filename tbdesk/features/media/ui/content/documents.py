"""Logged text as a document that refers to nothing outside itself. Any thread may build its own."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QEventLoop, QPointF, QRectF, QSizeF, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontDatabase,
    QImage,
    QPainter,
    QPalette,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextDocumentFragment,
    QTextFrameFormat,
    QTextTable,
    QTextTableFormat,
)

from tbdesk.model.pausing import Pausable
from tbdesk.model.text import printable
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.plot import chart_font
from tbdesk.ui.theme import LIGHT, Theme
from tbdesk.workspace.charts import ChartView

MOST_CHARACTERS, _MOST_RENDERED, _MOST_CELLS, _LONGEST_LINE = 200_000, 30_000, 1000, 5000
_MARKDOWN = QTextDocument.MarkdownFeature.MarkdownDialectGitHub | QTextDocument.MarkdownFeature.MarkdownNoHTML
_PAGE_WIDTH, _TALLEST = 640, 6000


class Passage(NamedTuple):
    heading: str
    rows: list[list[str]] | str
    """Or why there are none."""


class Document(QTextDocument):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Never nothing, or Qt would go and look for the file itself."""
        (blank := QImage(1, 1, QImage.Format.Format_ARGB32)).fill(0)
        return blank


def _style(colour: str, is_bold: bool = False, is_fixed: bool = False) -> QTextCharFormat:
    (style := QTextCharFormat()).setForeground(QColor(colour))
    if is_bold:
        style.setFontWeight(QFont.Weight.DemiBold)
    if is_fixed:
        style.setFontFamilies([QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family(), "monospace"])
    return style


def _rendered(markdown: str, theme: Theme) -> QTextDocumentFragment:
    """Pictures give way to a word, and links lead nowhere."""
    (part := Document()).setMarkdown(markdown, _MARKDOWN)
    found, block = [], part.begin()
    while block.isValid():
        found += [(block.position() + one.start, one.length, one.format.toCharFormat()) for one in block.textFormats()]
        block = block.next()
    cursor = QTextCursor(part)
    for start, length, style in reversed(found):
        cursor.setPosition(start)
        cursor.setPosition(start + length, QTextCursor.MoveMode.KeepAnchor)
        if style.isImageFormat():
            cursor.insertText("[image]", _style(theme.muted))
        elif style.isAnchor():
            cursor.setCharFormat(_style(theme.accent))
    for frame in part.rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            frame.setFormat(_table_style(theme, frame.format()))
    return QTextDocumentFragment(part)


def _table_style(theme: Theme, style: QTextTableFormat) -> QTextTableFormat:
    style.setBorderCollapse(True)
    style.setBorder(1)
    style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    style.setBorderBrush(QColor(theme.outline))
    style.setCellPadding(5)
    style.setCellSpacing(0)
    return style


def _broken(text: str) -> str:
    """Qt's time to lay out a line grows with its square."""
    lines = text.split("\n")
    return "\n".join(
        line[start : start + _LONGEST_LINE] for line in lines for start in range(0, len(line) or 1, _LONGEST_LINE)
    )


def _is_json(text: str) -> bool:
    """Markdown would run it all together."""
    return (text := text.strip())[:1] + text[-1:] in ("{}", "[]")


def write_passages(document: QTextDocument, passages: Sequence[Passage], is_raw: bool, theme: Theme) -> None:
    cursor, room = QTextCursor(document), MOST_CHARACTERS
    (spaced := QTextBlockFormat()).setTopMargin(16)
    cursor.beginEditBlock()

    def write(into: QTextCursor, text: str) -> None:
        nonlocal room
        text, room = text[: max(0, room)], room - len(text) - 20
        is_large_table = text.count("|") > 2 * _MOST_CELLS  # Qt takes seconds over one.
        if is_raw or is_large_table or room < MOST_CHARACTERS - _MOST_RENDERED or _is_json(text):
            into.insertText(_broken(text), _style(theme.text, is_fixed=True))
        elif text.replace(" ", "").isalnum():
            into.insertText(text, QTextCharFormat())
        else:
            into.insertFragment(_rendered(text, theme))

    for number, (heading, rows) in enumerate(passages):
        if number:
            cursor.insertBlock(spaced, QTextCharFormat())
        cursor.insertText(printable(heading), _style(theme.muted, is_bold=True))
        cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
        if isinstance(rows, str) or not rows:
            cursor.insertText(
                printable(rows or "Nothing") if isinstance(rows, str) else "Nothing", _style(theme.warning)
            )
        elif 1 < len(rows) * len(rows[0]) <= _MOST_CELLS and room > 0:
            table = cursor.insertTable(len(rows), len(rows[0]), _table_style(theme, QTextTableFormat()))
            for row, cells in enumerate(rows):
                for column, text in enumerate(cells):
                    write(table.cellAt(row, column).firstCursorPosition(), text)
        else:
            is_raw_here, is_raw = is_raw, is_raw or len(rows) * len(rows[0]) > 1
            write(cursor, "\n".join("\t".join(cells) for cells in rows[:MOST_CHARACTERS]))
            is_raw = is_raw_here
        cursor.movePosition(QTextCursor.MoveOperation.End)
        if room < 0:
            cursor.insertBlock(spaced)
            cursor.insertText(
                f"Only {MOST_CHARACTERS:,} characters are shown; Export Data saves all.", _style(theme.warning)
            )
            break
    cursor.endEditBlock()


def write_difference(document: QTextDocument, heading: str, lines: Sequence[tuple[str, str]], theme: Theme) -> None:
    cursor, room = QTextCursor(document), MOST_CHARACTERS
    cursor.beginEditBlock()
    cursor.insertText(printable(heading), _style(theme.muted, is_bold=True))
    for sign, line in lines:
        block = QTextBlockFormat()
        if sign in "+-":
            (tint := QColor(theme.good if sign == "+" else theme.danger)).setAlphaF(0.16)
            block.setBackground(tint)
        cursor.insertBlock(block)
        if (room := room - len(line)) < 0:
            cursor.insertText(f"Only {MOST_CHARACTERS:,} characters are shown.", _style(theme.warning))
            break
        text = line if sign == "@" else f"{sign} {line}"
        cursor.insertText(_broken(text), _style(theme.muted if sign == "@" else theme.text, is_fixed=True))
    cursor.endEditBlock()


class TextPage(NamedTuple):
    """For a saved picture."""

    write: Callable[[QTextDocument, Theme], None]

    def _document(self, theme: Theme, width: float) -> Document:
        QEventLoop()  # This lets a thread that Qt did not start have the timers that a layout sets.
        (document := Document()).setDefaultFont(chart_font(PaintTarget.VECTOR, 12))
        document.setUseDesignMetrics(True)
        self.write(document, theme)
        document.setTextWidth(width)
        return document

    @property
    def size(self) -> QSizeF:
        return QSizeF(_PAGE_WIDTH, min(self._document(LIGHT, _PAGE_WIDTH).size().height(), _TALLEST))

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        document, context = self._document(paint_style.theme, area.width()), QAbstractTextDocumentLayout.PaintContext()
        is_cut = document.size().height() > area.height() + 8
        context.clip = QRectF(0, 0, area.width(), area.height() - 18 * is_cut + 8)
        (colours := QPalette()).setColor(QPalette.ColorRole.Text, QColor(paint_style.theme.text))
        context.palette = colours
        painter.save()
        painter.translate(area.topLeft())
        painter.setClipRect(context.clip)
        document.documentLayout().draw(painter, context)
        painter.restore()
        if is_cut:
            painter.setPen(QColor(paint_style.theme.warning))
            painter.drawText(area.bottomLeft() + QPointF(4, 4), "It goes on; a taller picture shows more")
        yield
