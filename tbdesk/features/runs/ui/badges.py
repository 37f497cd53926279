"""The badges beside a run's name, such as “live” and “NaN”."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetrics, QPainter

from tbdesk.formats.printed.extras import failure_of
from tbdesk.model.run import Run
from tbdesk.runs.status import RunStatus
from tbdesk.runs.status_cells import known_status
from tbdesk.ui.context import PanelContext

_SHORT_CAUSES = {"out of memory": "OOM", "time limit": "timeout"}
_PADDING = 12
_GAP = 6
_HEIGHT = 16


class Badge(NamedTuple):
    text: str
    colour: str


def badges_of(context: PanelContext, run: Run) -> tuple[Badge, ...]:
    theme = context.theme
    badges = []
    status = known_status(run)
    has_stopped = status in (RunStatus.STALLED, RunStatus.FAILED)
    if run.key in context.snapshot.live and not has_stopped:
        badges.append(Badge("live", theme.good))
    if context.selection.is_baseline(run.key):
        badges.append(Badge("baseline", theme.accent))
    if run.non_finite:
        badges.append(Badge("NaN", theme.danger))
    if failure := failure_of(run):
        badges.append(Badge(_SHORT_CAUSES.get(failure.cause, failure.cause), theme.danger))
    elif has_stopped:
        badges.append(Badge(str(status), theme.danger))
    return tuple(badges)


def width_of_badges(badges: Sequence[Badge], name_font: QFont) -> int:
    if not badges:
        return 0
    metrics = QFontMetrics(_font(name_font))
    return sum(metrics.horizontalAdvance(badge.text) + _PADDING + _GAP for badge in badges)


def paint_badges(painter: QPainter, badges: Sequence[Badge], left: float, middle: float) -> None:
    painter.setFont(_font(painter.font()))
    for text, colour in badges:
        pill = QRectF(
            left + _GAP, middle - _HEIGHT / 2, painter.fontMetrics().horizontalAdvance(text) + _PADDING, _HEIGHT
        )
        tint = QColor(colour)
        tint.setAlphaF(0.15)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tint)
        painter.drawRoundedRect(pill, _HEIGHT / 2, _HEIGHT / 2)
        painter.setPen(QColor(colour))
        painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)
        left = pill.right()


def _font(name_font: QFont) -> QFont:
    font = QFont(name_font)
    font.setPixelSize(round(QFontInfo(name_font).pixelSize() * 0.78))
    font.setWeight(QFont.Weight.DemiBold)
    return font
