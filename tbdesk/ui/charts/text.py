"""A chart's text, which may be a MathText: its font, width, shortening and painting. Any thread may call this."""

from collections.abc import Iterator

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QGuiApplication, QPainter

from tbdesk.model.math_text import MathText, Span, spans_of, words_of
from tbdesk.model.text import printable
from tbdesk.ui.charts.pens import PaintTarget
from tbdesk.ui.theme import keep_glyphs_as_written

_MAX_TEXT_LENGTH = 400
_SCRIPT_SCALE = 0.72
_SCRIPT_DROPS = {"^": -0.55, "_": 0.24}
"""How far a script's baseline moves down, in heights of a capital letter."""


def chart_font(target: PaintTarget, size: float = 11, bold: bool = False) -> QFont:
    """`size` is in pixels at the default text size. On screen, it scales with the desktop's text size."""
    font = QGuiApplication.font()
    if target is PaintTarget.SCREEN and font.pointSizeF() > 0:
        font.setPointSizeF(font.pointSizeF() * size / 13)
    else:
        font.setPixelSize(round(size))
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    keep_glyphs_as_written(font)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def text_width(text: str, metrics: QFontMetricsF) -> float:
    if not isinstance(text, MathText):
        return metrics.horizontalAdvance(text)
    return max((right for _, _, right in _placed_spans(text, metrics)), default=0)


def draw_text(painter: QPainter, start: QPointF, text: str) -> None:
    """`start` is on the baseline."""
    if not isinstance(text, MathText):
        painter.drawText(start, text)
        return
    metrics, italic = QFontMetricsF(painter.font()), QFont(painter.font())
    italic.setItalic(True)
    for span, left, _ in _placed_spans(text, metrics):
        drop = sum(_SCRIPT_DROPS[sign] * _SCRIPT_SCALE**depth for depth, sign in enumerate(span.script))
        scale = _SCRIPT_SCALE ** len(span.script)
        painter.save()
        painter.translate(start.x() + left, start.y() + drop * metrics.capHeight())
        painter.scale(scale, scale)  # A font's size in pixels is a whole number, which is too coarse here.
        if span.is_italic:
            painter.setFont(italic)
        painter.drawText(QPointF(0, 0), printable(span.text))
        painter.restore()


def draw_centred(painter: QPainter, left: float, middle: float, text: str) -> None:
    """Centres the text vertically, on a baseline of whole pixels."""
    metrics = QFontMetricsF(painter.font())
    draw_text(painter, QPointF(left, round(middle - metrics.height() / 2 + metrics.ascent())), text)


def _placed_spans(text: str, metrics: QFontMetricsF) -> Iterator[tuple[Span, float, float]]:
    """Yields each span with its left and right end. A subscript and a superscript of one letter start together."""
    script_start = position = furthest = 0.0
    sign = ""
    for span in spans_of(text):
        if span.script[:1] != sign:
            if sign and span.script:
                position = script_start
            else:
                position = script_start = furthest
            sign = span.script[:1]
        right = position + metrics.horizontalAdvance(printable(span.text)) * _SCRIPT_SCALE ** len(span.script)
        if span.is_italic:
            right += metrics.capHeight() / 14  # A slanted letter leans towards the next one.
        yield span, position, right
        position, furthest = right, max(furthest, right)


def fitted(text: str, metrics: QFontMetricsF, width: float) -> str:
    """Returns the text on one line, shortened to fit `width`. Math that must be shortened becomes plain text."""
    if isinstance(text, MathText) and len(text) <= 2 * _MAX_TEXT_LENGTH and text_width(text, metrics) <= width + 0.5:
        return text
    if len(text) > _MAX_TEXT_LENGTH:
        text = f"{text[: _MAX_TEXT_LENGTH // 2]}…{text[-_MAX_TEXT_LENGTH // 2 :]}"
    return metrics.elidedText(printable(text), Qt.TextElideMode.ElideMiddle, width + 0.5)


def wrapped(text: str, metrics: QFontMetricsF, width: float, max_lines: int) -> list[str]:
    """Returns at most `max_lines` lines. The last one is shortened if necessary."""
    lines = [""]
    for word in words_of(text) if isinstance(text, MathText) else text.split(" ", _MAX_TEXT_LENGTH // 4):
        longer = lines[-1] + " " + word if lines[-1] else word
        measured = longer if isinstance(longer, MathText) else longer[:_MAX_TEXT_LENGTH]
        if lines[-1] and len(lines) < max_lines and text_width(measured, metrics) > width:
            lines.append(word)
        else:
            lines[-1] = longer
    return [fitted(line, metrics, width) for line in lines if line]
