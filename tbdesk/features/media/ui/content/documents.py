"""Builds documents from logged text. They refer to no external resources, and any thread may build one for itself."""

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
from tbdesk.ui.charts.text import chart_font
from tbdesk.ui.theme import LIGHT, Theme
from tbdesk.workspace.charts import ChartView

MAX_CHARACTERS = 200_000
_MAX_MARKDOWN_CHARACTERS = 30_000
_MAX_CELLS = 1000
_MAX_LINE_LENGTH = 5000
_MARKDOWN = QTextDocument.MarkdownFeature.MarkdownDialectGitHub | QTextDocument.MarkdownFeature.MarkdownNoHTML
_PAGE_WIDTH = 640
_MAX_PAGE_HEIGHT = 6000


class Passage(NamedTuple):
    heading: str
    rows: list[list[str]] | str
    """A string is the reason why the text cannot be read."""
    is_raw: bool = False
    """The text is not Markdown."""


class Document(QTextDocument):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Returns a blank image. If this returned nothing, Qt would look for the file itself."""
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return blank


def _style(colour: str, is_bold: bool = False, is_monospace: bool = False) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(QColor(colour))
    if is_bold:
        style.setFontWeight(QFont.Weight.DemiBold)
    if is_monospace:
        style.setFontFamilies([QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family(), "monospace"])
    return style


def _render_markdown(markdown: str, theme: Theme) -> QTextDocumentFragment:
    """Replaces images with “[image]”, and removes the targets of links."""
    part = Document()
    part.setMarkdown(markdown, _MARKDOWN)
    spans = []
    block = part.begin()
    while block.isValid():
        spans += [
            (block.position() + span.start, span.length, span.format.toCharFormat()) for span in block.textFormats()
        ]
        block = block.next()
    cursor = QTextCursor(part)
    for start, length, style in reversed(spans):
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


def _split_long_lines(text: str) -> str:
    """The time that Qt needs to lay out a line grows with the square of its length."""
    lines = text.split("\n")
    return "\n".join(
        line[start : start + _MAX_LINE_LENGTH] for line in lines for start in range(0, len(line) or 1, _MAX_LINE_LENGTH)
    )


def _is_json(text: str) -> bool:
    """JSON is shown raw, because Markdown would join all its lines."""
    text = text.strip()
    return text[:1] + text[-1:] in ("{}", "[]")


def write_passages(document: QTextDocument, passages: Sequence[Passage], is_raw: bool, theme: Theme) -> None:
    cursor = QTextCursor(document)
    remaining = MAX_CHARACTERS
    spaced = QTextBlockFormat()
    spaced.setTopMargin(16)
    cursor.beginEditBlock()

    def write(into: QTextCursor, text: str, force_raw: bool = False) -> None:
        nonlocal remaining
        allowed = max(0, remaining)
        remaining -= len(text) + 20
        text = text[:allowed]
        is_large_table = text.count("|") > 2 * _MAX_CELLS  # Qt needs seconds to lay out such a table.
        is_past_markdown_limit = remaining < MAX_CHARACTERS - _MAX_MARKDOWN_CHARACTERS
        if is_raw or force_raw or is_large_table or is_past_markdown_limit or _is_json(text):
            into.insertText(_split_long_lines(text), _style(theme.text, is_monospace=True))
        elif text.replace(" ", "").isalnum():
            into.insertText(text, QTextCharFormat())
        else:
            into.insertFragment(_render_markdown(text, theme))

    for number, (heading, rows, is_raw_passage) in enumerate(passages):
        if number:
            cursor.insertBlock(spaced, QTextCharFormat())
        cursor.insertText(printable(heading), _style(theme.muted, is_bold=True))
        cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
        if not rows:
            cursor.insertText("No text", _style(theme.warning))
        elif isinstance(rows, str):
            cursor.insertText(printable(rows), _style(theme.warning))
        elif 1 < len(rows) * len(rows[0]) <= _MAX_CELLS and remaining > 0:
            table = cursor.insertTable(len(rows), len(rows[0]), _table_style(theme, QTextTableFormat()))
            for row, cells in enumerate(rows):
                for column, text in enumerate(cells):
                    write(table.cellAt(row, column).firstCursorPosition(), text)
        else:
            text = "\n".join("\t".join(cells) for cells in rows[:MAX_CHARACTERS])
            write(cursor, text, force_raw=is_raw_passage or len(rows) * len(rows[0]) > 1)
        cursor.movePosition(QTextCursor.MoveOperation.End)
        if remaining < 0:
            cursor.insertBlock(spaced)
            cursor.insertText(
                f"Only {MAX_CHARACTERS:,} characters are shown; Export Data saves the full text.", _style(theme.warning)
            )
            break
    cursor.endEditBlock()


def write_difference(document: QTextDocument, heading: str, lines: Sequence[tuple[str, str]], theme: Theme) -> None:
    cursor = QTextCursor(document)
    remaining = MAX_CHARACTERS
    cursor.beginEditBlock()
    cursor.insertText(printable(heading), _style(theme.muted, is_bold=True))
    for sign, line in lines:
        block = QTextBlockFormat()
        if sign in "+-":
            tint = QColor(theme.good if sign == "+" else theme.danger)
            tint.setAlphaF(0.16)
            block.setBackground(tint)
        cursor.insertBlock(block)
        remaining -= len(line)
        if remaining < 0:
            cursor.insertText(f"Only {MAX_CHARACTERS:,} characters are shown.", _style(theme.warning))
            break
        text = line if sign == "@" else f"{sign} {line}"
        cursor.insertText(
            _split_long_lines(text), _style(theme.muted if sign == "@" else theme.text, is_monospace=True)
        )
    cursor.endEditBlock()


class TextPage(NamedTuple):
    """Paints a document into a saved picture."""

    write: Callable[[QTextDocument, Theme], None]

    def _document(self, theme: Theme, width: float) -> Document:
        QEventLoop()  # Layout uses timers. A thread that Qt did not start needs an event loop to have them.
        document = Document()
        document.setDefaultFont(chart_font(PaintTarget.VECTOR, 12))
        document.setUseDesignMetrics(True)
        self.write(document, theme)
        document.setTextWidth(width)
        return document

    @property
    def size(self) -> QSizeF:
        return QSizeF(_PAGE_WIDTH, min(self._document(LIGHT, _PAGE_WIDTH).size().height(), _MAX_PAGE_HEIGHT))

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        document = self._document(paint_style.theme, area.width())
        context = QAbstractTextDocumentLayout.PaintContext()
        is_truncated = document.size().height() > area.height() + 8
        note_height = 18 if is_truncated else 0
        context.clip = QRectF(0, 0, area.width(), area.height() - note_height + 8)
        colours = QPalette()
        colours.setColor(QPalette.ColorRole.Text, QColor(paint_style.theme.text))
        context.palette = colours
        painter.save()
        painter.translate(area.topLeft())
        painter.setClipRect(context.clip)
        document.documentLayout().draw(painter, context)
        painter.restore()
        if is_truncated:
            painter.setPen(QColor(paint_style.theme.warning))
            painter.drawText(area.bottomLeft() + QPointF(4, 4), "The text continues; a taller picture shows more")
        yield
