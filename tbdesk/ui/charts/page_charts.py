"""The charts of a saved picture: what they share, the room that each needs, and painting one. Any thread may use it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.charts.bars import BarLayer
from tbdesk.charts.figure import Axis, Figure
from tbdesk.charts.limits import x_scale, y_scale
from tbdesk.charts.long_lines import add_detail
from tbdesk.charts.page_layout import ChartNeeds, ChartPlace
from tbdesk.charts.picture import LegendPlace, PictureOptions
from tbdesk.charts.scale import Frame, Scale
from tbdesk.model.math_text import MathText, words_of
from tbdesk.model.pausing import finish
from tbdesk.ui.charts import plot
from tbdesk.ui.charts.axes import axis_label
from tbdesk.ui.charts.legend_rows import LegendEntry, LegendRows, own_entries
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import chart_font, draw_text, fitted, text_width, wrapped
from tbdesk.workspace.charts import ChartView, Limits

TITLE_HEIGHT = 31
_SMALL_TITLE_HEIGHT = 28
_TITLE_LINE_HEIGHT = 16
_SIDES = (10, 14)
_TIGHT_SIDES = (2, 8)
"""The margins left and right of a chart. A paper has its own margins around a picture of a fixed size."""
_BELOW_A_SCENE = 6
_MAX_LEGEND_ROWS = 6
_MAX_LOG_LABEL_WIDTH = 130
_MIN_PLOT = 56
_MIN_PLOT_OF_A_LONE_CHART = 100
_MIN_PLOT_OF_DEFAULT_FONT = 110  # No font size was asked for, so the plots matter more than the text.
_MAX_MAIN_CHART_RATIO = 2.5
_MIN_ROW_HEIGHT, _ROW_HEIGHT = 12, 16
_MIN_BAR_HEIGHT = 4
_MAX_LABELLED_ROWS = 16
_MAX_TIMELINE_ROWS = 32
_MAX_TIMELINE_HEIGHT = 1500


class SavedChart(NamedTuple):
    make: Callable[[], Figure]
    """A function, so that a sheet holds one chart's smoothed lines in memory at a time."""
    view: ChartView
    share: float = 300
    """In a stack, charts divide the height in proportion to this."""
    section: str = ""
    is_timeline: bool = False
    """The chart is made as high as its rows need."""
    diagram_size: tuple[float, float] | None = None
    """For a diagram that stands among charts: the room that it needs."""


def paint_title(painter: QPainter, area: QRectF, text: str, size: int, paint_style: PaintStyle) -> None:
    """Centres the text at the bottom of `area`."""
    painter.setFont(chart_font(paint_style.target, size, bold=True))
    painter.setPen(QColor(paint_style.theme.text))
    metrics = QFontMetricsF(painter.font())
    text = fitted(text, metrics, area.width() - 16)
    draw_text(painter, QPointF(area.center().x() - text_width(text, metrics) / 2, area.bottom() - size + 8), text)


class PageChart:
    """One chart of a picture. It keeps the chart's texts and ranges, and none of its data."""

    def __init__(self, saved: SavedChart, figure: Figure, options: PictureOptions, count: int, in_stack: bool) -> None:
        """`count` is the number of charts in the picture."""
        self._saved, self._options, self._is_alone = saved, options, count == 1
        self._is_in_stack = in_stack and count > 1
        self._left, self._right = _TIGHT_SIDES if self._is_alone and options.size else _SIDES
        figure = figure.with_typed_labels(saved.view)
        self._title = figure.title
        if self._is_alone and options.title is not None and not (options.keeps_typed_title and saved.view.title):
            self._title = options.title
        self._title_size = 14 if self._is_alone else 13
        self._metrics = QFontMetricsF(chart_font(PaintTarget.VECTOR))
        self._title_width = _width_of(self._title, self._title_size, bold=True)
        self._title_halves = _halves(self._title)
        self.is_diagram = saved.diagram_size is not None
        if options.legend is LegendPlace.NONE:
            figure = figure._replace(has_legend=False)
        self.entries = own_entries(figure)
        self.can_share_entries = figure.has_legend and not figure.dashes
        self.notes, self._clips_outliers = figure.notes, figure.clip_outliers
        self._bars_per_row = max(
            (layer.bars_per_row for layer in figure.layers if isinstance(layer, BarLayer)), default=1
        )
        self._subtitle, self.is_scene = figure.subtitle, bool(figure.scene)
        self._x, self._y = figure.x.with_typed_label(options.x_label), self._y_axis(figure)
        self._x_scale = self._y_scale = Scale(0, 1)
        if not self.is_scene:
            self._x_scale = x_scale(figure, saved.view)
            if in_stack:  # Only a stack lines up its plots, and counts their rows.
                finish(add_detail(figure, self._x_scale, 1))  # One pixel is enough for the exact range of y.
                self._y_scale = finish(y_scale(figure, saved.view, self._x_scale))

    def _y_axis(self, figure: Figure) -> Axis:
        """Among several charts, a label that only repeats the title is left out."""
        axis = figure.y.with_typed_label(self._options.y_label)
        if not axis.names:
            axis = axis._replace(room="")  # `paint` is told where the plot starts.
        if self._is_alone or axis.is_label_final or figure.right or not _contains_words(self._title, axis.label):
            return axis
        if axis.log and _width_of(axis_label(axis, Scale(1, 10)), 12) < _MAX_LOG_LABEL_WIDTH:
            return axis
        return axis._replace(label="Log scale" if axis.log else "", is_label_final=True)

    @property
    def can_lengthen_y(self) -> bool:
        return self._y.has_numbers and not (self._saved.view.y.is_set or self._clips_outliers)

    def set_y_limits(self, limits: Limits) -> None:
        self._saved = self._saved._replace(view=replace(self._saved.view, y=limits))

    def needs(self, smallest_share: float) -> ChartNeeds:
        x_label = "" if self.is_scene else axis_label(self._x, self._x_scale)
        importance = min(self._saved.share / smallest_share, _MAX_MAIN_CHART_RATIO)
        min_plot, natural_plot = self._plot_heights(importance)
        min_width = self._min_width(x_label, importance)
        if size := self._saved.diagram_size:
            min_width, min_plot, natural_plot = size[0] + self._left + self._right, size[1], size[1]
        ticks_height, label_height = (
            (0, _BELOW_A_SCENE) if self.is_scene else plot.heights_below(self._x, self._metrics)
        )
        return ChartNeeds(
            min_width,
            min_plot,
            natural_plot,
            self._saved.share,
            lru_cache(maxsize=64)(self._height_above),
            ticks_height,
            label_height,
            None if self.is_scene or self._x.ticks is not None else (x_label, self._x.unit),
            self._x_scale,
            self._saved.section,
        )

    def _min_width(self, x_label: str, importance: float) -> float:
        if self._is_alone:
            return 150 if self._options.points else 300
        margin = self.left_margin(400, 150) if self._is_in_stack else 45
        half_title = max(_width_of(half, self._title_size, bold=True) for half in self._title_halves)
        widths = [160 if self._options.points else 300, min(half_title + 20, 330)]
        widths.append(margin + min(_width_of(x_label, 12), 260) + self._left + self._right + 12)
        if self._is_in_stack:
            widths.append(min(margin + 40 + 150 * importance, max(self._options.full_width, margin + 190)))
        if self._x.ticks:
            widest = max(_width_of(label, 11) for _, label in self._x.ticks)
            widths.append(margin + min(len(self._x.ticks) * (widest + 14), 560))
        return max(widths)

    def _plot_heights(self, importance: float) -> tuple[float, float]:
        """Returns the least height and the natural one. `importance` is 1 for the least important chart."""
        least: float = _MIN_PLOT if self._options.points or self._is_in_stack else _MIN_PLOT_OF_DEFAULT_FONT
        natural = min(max(0.42 * self._saved.share, 130), 330)
        least *= importance
        if self._y.names:
            rows = self._y_scale.high - self._y_scale.low
            if self._saved.is_timeline:
                least = max(least, min(rows, _MAX_TIMELINE_ROWS) * _MIN_ROW_HEIGHT)
                natural = min(max(rows, 4) * _ROW_HEIGHT, _MAX_TIMELINE_HEIGHT)
            elif rows <= _MAX_LABELLED_ROWS:
                row_height = min(max(_MIN_ROW_HEIGHT, self._bars_per_row * _MIN_BAR_HEIGHT), 2 * _MIN_ROW_HEIGHT)
                least = max(_MIN_PLOT, rows * row_height + 6)
                natural = min(natural, max(130, 2 * rows * _ROW_HEIGHT))
            else:
                least = max(least, _MIN_PLOT * _MAX_MAIN_CHART_RATIO)
        elif self._y.ticks is not None and not self._is_alone:
            least = max(least, 130)
        elif self._is_alone and not self.is_scene:
            least = max(least, _MIN_PLOT_OF_A_LONE_CHART)
        if not self.is_scene:
            least = max(least, min(_width_of(axis_label(self._y, self._y_scale), 12) + 2, 150))
        return least, max(least, natural)

    def _legend(self, width: float) -> LegendRows:
        room = width - self._left - self._right
        return LegendRows(
            self.entries, self._metrics, (room, _MAX_LEGEND_ROWS), lambda text: fitted(text, self._metrics, room - 40)
        )

    def _is_legend_beside_title(self, legend: LegendRows, width: float) -> bool:
        return self._is_in_stack and legend.rows == 1 and self._title_width + legend.width + 50 <= width

    def _title_lines(self, width: float) -> list[str]:
        return self._title_halves if self._title_width > width - 16 else [self._title]

    def _title_height(self, width: float) -> float:
        if not self._title:
            return 4
        first_line = TITLE_HEIGHT if self._is_alone else _SMALL_TITLE_HEIGHT
        return first_line + (len(self._title_lines(width)) - 1) * _TITLE_LINE_HEIGHT

    def _subtitle_lines(self, width: float) -> list[str]:
        return wrapped(self._subtitle, self._metrics, width - 16, 2)

    def _height_above(self, width: float) -> float:
        legend = self._legend(width)
        legend_height = 0 if self._is_legend_beside_title(legend, width) else legend.height
        subtitle_height = len(self._subtitle_lines(width)) * (self._metrics.height() + 1)
        return self._title_height(width) + subtitle_height + legend_height + self._notes_height(width)

    def _notes_height(self, width: float) -> float:
        return 0 if self.is_diagram else plot.height_above(self.notes, self._metrics, width - self._left - self._right)

    def left_margin(self, width: float, plot_height: float) -> float:
        """Returns the room that the y ticks and their label take, in a stack."""
        if self.is_scene:
            return 0
        scale = self._y_scale._replace(start=round(plot_height), end=0)
        return plot.left_margin(self._y, scale, self._metrics, width - self._left - self._right)

    def paint(
        self, painter: QPainter, place: ChartPlace, margin: float, paint_style: PaintStyle
    ) -> tuple[Figure, Frame]:
        """`margin` is the least room left of the plot."""
        self._paint_heading(painter, place, paint_style)
        x = self._x if place.has_x_label else self._x.with_typed_label("")
        figure = self._saved.make()._replace(x=x, y=self._y, has_legend=False, dashes=(), subtitle="", notes=self.notes)
        below = sum(plot.heights_below(x, self._metrics)) if place.has_x_ticks and not self.is_scene else 0
        area = QRectF(
            QPointF(place.left + self._left, place.plot_top - self._notes_height(place.width)),
            QPointF(place.left + place.width - self._right, place.plot_top + place.plot_height + below),
        )
        shared = plot.SharedX(margin, place.has_x_ticks)
        return figure, finish(plot.paint_plot(painter, area, figure, self._saved.view, paint_style, shared=shared))

    def _paint_heading(self, painter: QPainter, place: ChartPlace, paint_style: PaintStyle) -> None:
        bottom = place.top + self._title_height(place.width)
        # In a stack the title starts at the left, which leaves room for the legend.
        width = min(place.width, self._title_width + 2 * self._left) if self._is_in_stack else place.width
        for row, line in enumerate(reversed(self._title_lines(place.width))):
            area = QRectF(
                QPointF(place.left, place.top), QPointF(place.left + width, bottom - row * _TITLE_LINE_HEIGHT)
            )
            paint_title(painter, area, line, self._title_size, paint_style)
        painter.setFont(chart_font(paint_style.target))
        painter.setPen(QColor(paint_style.theme.muted))
        top = bottom
        for line in self._subtitle_lines(place.width):
            indent = self._left if self._is_in_stack else (place.width - self._metrics.horizontalAdvance(line)) / 2
            painter.drawText(QPointF(place.left + indent, top + self._metrics.ascent()), line)
            top += self._metrics.height() + 1
        legend = self._legend(place.width)
        corner = QPointF(place.left + self._left, top)
        if self._is_legend_beside_title(legend, place.width):
            corner = QPointF(place.left + place.width - self._right - 10 - legend.width, bottom - legend.height - 1)
        legend.paint(painter, corner, paint_style)


def take_common_notes(charts: Sequence[PageChart]) -> list[str]:
    """Removes and returns the notes that every chart has."""
    if len(charts) < 2:
        return []
    common = [note for note in charts[0].notes if all(note in chart.notes for chart in charts)]
    for chart in charts:
        chart.notes = tuple(note for note in chart.notes if note not in common)
    return common


def take_common_entries(charts: Sequence[PageChart]) -> list[LegendEntry]:
    """Removes and returns the legend entries that every chart has. Also removes those that a chart repeats."""
    if len(charts) < 2:
        return []
    sharing = [chart for chart in charts if chart.can_share_entries]
    counts = Counter(entry for chart in sharing for entry in set(chart.entries))
    common = dict.fromkeys(entry for entry in charts[0].entries if counts[entry] == len(charts))
    explained: set[LegendEntry] = set()
    for chart in sharing:
        entries = [entry for entry in chart.entries if entry not in common]
        # More lines may join the legend before this chart. Filled colours may be a scale, which is never split.
        adds_lines = explained < set(entries) and not any(entry.is_filled for entry in explained)
        if explained and (explained == set(entries) or adds_lines):
            entries = [entry for entry in entries if entry not in explained]
        else:
            explained = set(entries)
        chart.entries = entries
    return list(common)


def _halves(title: str) -> list[str]:
    """Breaks a title after the separator that is nearest to its middle, if it has one."""
    if isinstance(title, MathText):
        words = words_of(title)
        halves = words[: len(words) // 2], words[len(words) // 2 :]
        return [reduce(lambda text, word: text + " " + word, half) for half in halves if half]
    breaks = [match.end() for match in re.finditer(r"[ /_.](?=.)", title[:1000])]
    if not breaks:
        return [title]
    at = min(breaks, key=lambda at: abs(at - len(title) / 2))
    return [title[:at].rstrip(), title[at:]]


def _contains_words(text: str, words: str) -> bool:
    return bool(words) and _spaced(words) in _spaced(text)


def _spaced(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+|[%°]", text.lower()), ""])


def _width_of(text: str, size: int, bold: bool = False) -> float:
    metrics = QFontMetricsF(chart_font(PaintTarget.VECTOR, size, bold))
    return text_width(fitted(text, metrics, 2000), metrics)
