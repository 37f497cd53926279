"""The facets of a saved picture: the axes that they share, and painting them. Any thread may use it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby, islice, zip_longest
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.charts.facet_layout import RIGHT_OF_PLOT, FacetBlock, FacetGrid, FacetNeeds, plan_facets
from tbdesk.charts.facet_scales import common_x, covering
from tbdesk.charts.figure import Axis
from tbdesk.charts.limits import from_zero_if_near, x_scale, y_scale
from tbdesk.charts.long_lines import add_detail
from tbdesk.charts.page_layout import ChartPlace, PictureLayout, Surround
from tbdesk.charts.picture import LegendPlace, PictureOptions
from tbdesk.charts.scale import Scale
from tbdesk.model.annotations import ReferenceLine, StepNote
from tbdesk.model.pausing import finish
from tbdesk.model.text import counted
from tbdesk.ui.charts import plot
from tbdesk.ui.charts.axes import axis_label
from tbdesk.ui.charts.legend import Legend
from tbdesk.ui.charts.legend_rows import own_entries
from tbdesk.ui.charts.page_charts import SavedChart
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.text import chart_font, draw_text, fitted, text_width
from tbdesk.workspace.charts import Limits

_TITLE_HEIGHT = 24
_LABEL_SIZE = 12
_LABEL_ROOM = 18
_EDGE = 3
_GAP_WITHOUT_TICKS = 10
_MIN_WIDTH_FOR_THICK_LINES = 180
_THIN_LINE = 1.1
_MAX_NOTES = 5
_MAX_NAMES_IN_A_NOTE = 4


class _MeasuredFacet:
    """It keeps a facet's texts and ranges, and none of its data."""

    def __init__(self, saved: SavedChart, legend: Legend) -> None:
        self.saved = saved
        figure = saved.make().with_typed_labels(saved.view)
        legend.add(figure)
        self.title, self.notes, self.entries = figure.title, figure.notes, own_entries(figure)
        self.x, self.y, self.right = figure.x, figure.y, figure.right
        self.step_notes = figure.step_notes
        self.has_data = any(layer.x_range for layer in figure.layers)
        self._clips_outliers = figure.clip_outliers
        self.x_scale = x_scale(figure, saved.view)
        if figure.x.is_step:
            self.x_scale = from_zero_if_near(self.x_scale, saved.view)
        finish(add_detail(figure, self.x_scale, 1))  # One pixel is enough for the exact range of y.
        self.y_scale = finish(y_scale(figure, saved.view, self.x_scale))

    def set_x(self, scale: Scale) -> None:
        self.x_scale = scale
        self.saved = self.saved._replace(view=replace(self.saved.view, x=Limits(scale.low, scale.high)))

    def set_y(self, scale: Scale) -> None:
        self.y_scale, view = scale, self.saved.view
        view = replace(view, y=Limits(scale.low, scale.high), typed=view.typed or self._clips_outliers)
        self.saved = self.saved._replace(view=view)

    def visible_annotations(self) -> set[ReferenceLine | StepNote]:
        def is_within(value: float, axis: str) -> bool:
            scale = self.x_scale if axis == "x" else self.y_scale
            return scale.low <= value <= scale.high

        lines = (line for line in self.saved.view.references if is_within(line.value, line.axis))
        return {*lines, *(note for note in self.step_notes if is_within(note.step, "x"))}

    def remove_labels(self, annotations: set[ReferenceLine | StepNote]) -> None:
        view = self.saved.view
        lines = tuple(replace(line, label="") if line in annotations else line for line in view.references)
        self.saved = self.saved._replace(view=replace(view, references=lines))
        self.step_notes = tuple(replace(note, text="") if note in annotations else note for note in self.step_notes)


class _MeasuredBlock(NamedTuple):
    facets: list[_MeasuredFacet]
    x_label: str
    y_label: str
    right_label: str


class FacetSheet:
    """It completes the legend, which all facets share."""

    def __init__(self, charts: Sequence[SavedChart], grid: FacetGrid, options: PictureOptions, legend: Legend) -> None:
        self._columns, self._options = options.columns or grid.columns, options
        self._metrics = QFontMetricsF(chart_font(PaintTarget.VECTOR))
        self._blocks = [
            _measured_block([_MeasuredFacet(chart, legend) for chart in section], grid.shares_y, options)
            for _, section in groupby(charts, lambda chart: chart.section)
        ]
        self._facets = [facet for block in self._blocks for facet in block.facets]
        self._shares_y_ticks = all(_are_equal([facet.y_scale for facet in block.facets]) for block in self._blocks)
        dashes = {entry: None for facet in self._facets for entry in facet.entries}
        legend.complete([] if legend.place is LegendPlace.NONE else list(dashes), _notes(self._blocks))
        if legend.is_inside:  # It is about all facets, so it stands in none.
            legend.place = LegendPlace.BELOW

    def lay_out(self, surround: Surround) -> PictureLayout:
        """The tick labels depend on the height of the plots, so the layout is made again until they have room."""
        self._margin = 0.0
        while True:
            layout = plan_facets(self._needs(), self._columns, self._options, surround)
            scales = (
                facet.y_scale._replace(start=round(layout.places[0].plot_height), end=0) for facet in self._facets
            )
            needed = max(plot.left_margin(Axis(""), scale, self._metrics, 400) for scale in scales)
            if needed <= self._margin:
                return layout
            self._margin = needed

    @property
    def _inner_margin(self) -> float:
        return _GAP_WITHOUT_TICKS if self._shares_y_ticks else self._margin

    def _needs(self) -> FacetNeeds:
        bold = QFontMetricsF(chart_font(PaintTarget.VECTOR, bold=True))
        blocks = [
            FacetBlock(
                len(block.facets),
                _are_equal([facet.x_scale for facet in block.facets]),
                bool(block.x_label) and (below is None or below.x_label != block.x_label),
            )
            for block, below in zip_longest(self._blocks, self._blocks[1:])
        ]
        left = _EDGE + (_LABEL_ROOM if any(block.y_label for block in self._blocks) else 0)
        right = 2 * _EDGE + (_LABEL_ROOM if any(block.right_label for block in self._blocks) else 0)
        return FacetNeeds(
            blocks,
            (max(text_width(fitted(facet.title, bold, 2000), bold) for facet in self._facets), _TITLE_HEIGHT),
            (self._margin, self._inner_margin),
            (left, right),
            plot.heights_below(Axis(""), self._metrics)[0],
            _LABEL_ROOM + _EDGE,
        )

    def paint(
        self, painter: QPainter, layout: PictureLayout, paint_style: PaintStyle, report: Callable[[int, int], None]
    ) -> None:
        if layout.places[0].width < _MIN_WIDTH_FOR_THICK_LINES:
            paint_style = paint_style._replace(width=_THIN_LINE)
        for done, (facet, place) in enumerate(zip(self._facets, layout.places, strict=True), 1):
            has_y_ticks = not self._shares_y_ticks or place.left == layout.places[0].left
            self._paint_facet(painter, facet, place, has_y_ticks, paint_style)
            report(done, len(self._facets))
        places = iter(layout.places)
        for block in self._blocks:
            self._paint_labels(painter, block, list(islice(places, len(block.facets))), paint_style)

    def _paint_facet(
        self, painter: QPainter, facet: _MeasuredFacet, place: ChartPlace, has_y_ticks: bool, paint_style: PaintStyle
    ) -> None:
        painter.setFont(chart_font(paint_style.target, bold=True))
        painter.setPen(QColor(paint_style.theme.text))
        middle = QPointF(place.left + place.width / 2, place.plot_top - 7)
        _paint_centred(painter, middle, facet.title, place.width + self._inner_margin + 4)
        x, y = facet.x.with_typed_label(""), facet.y.with_typed_label("")
        right = facet.right and facet.right.with_typed_label("")
        figure = facet.saved.make()._replace(x=x, y=y, right=right, dashes=(), subtitle="", notes=())
        figure = figure._replace(step_notes=facet.step_notes)
        below = sum(plot.heights_below(x, self._metrics)) if place.has_x_ticks else 0
        area = QRectF(
            QPointF(place.left - self._margin, place.plot_top - plot.height_above((), self._metrics, 0)),
            QPointF(place.left + place.width + RIGHT_OF_PLOT, place.plot_top + place.plot_height + below),
        )
        shared = plot.SharedX(self._margin, place.has_x_ticks, has_y_ticks)
        finish(plot.paint_plot(painter, area, figure, facet.saved.view, paint_style, shared=shared))

    def _paint_labels(
        self, painter: QPainter, block: _MeasuredBlock, places: list[ChartPlace], paint_style: PaintStyle
    ) -> None:
        painter.setFont(chart_font(paint_style.target, _LABEL_SIZE))
        painter.setPen(QColor(paint_style.theme.text))
        first, last = places[0], places[-1]
        right = max(place.left + place.width for place in places)
        plots = QRectF(QPointF(first.left, first.plot_top), QPointF(right, last.plot_top + last.plot_height))
        if last.has_x_label:
            baseline = plots.bottom() + plot.heights_below(Axis(""), self._metrics)[0] + _LABEL_SIZE + 1
            _paint_centred(painter, QPointF(plots.center().x(), baseline), block.x_label, plots.width())
        sides = (block.y_label, _EDGE + _LABEL_SIZE), (block.right_label, right + RIGHT_OF_PLOT + _LABEL_SIZE)
        for label, baseline in sides:
            painter.save()
            painter.translate(baseline, plots.center().y())
            painter.rotate(-90)
            _paint_centred(painter, QPointF(0, 0), label, plots.height() + 2 * _TITLE_HEIGHT - 8)
            painter.restore()


def _paint_centred(painter: QPainter, middle: QPointF, text: str, room: float) -> None:
    """`middle` is on the baseline."""
    metrics = QFontMetricsF(painter.font())
    text = fitted(text, metrics, room)
    draw_text(painter, middle - QPointF(text_width(text, metrics) / 2, 0), text)


def _measured_block(facets: list[_MeasuredFacet], shares_y: bool, options: PictureOptions) -> _MeasuredBlock:
    with_data = [facet for facet in facets if facet.has_data] or facets
    is_zoomed = any(facet.saved.view.x.is_set for facet in with_data)
    if not is_zoomed and (x := common_x([facet.x_scale for facet in with_data], with_data[0].x.unit)):
        for facet in facets:
            facet.set_x(x)
    if shares_y and (y := covering([facet.y_scale for facet in with_data])):
        for facet in facets:
            facet.set_y(y)
    # A label that all facets would repeat is written only in the first, as it would cover much of each.
    common = set.intersection(*(facet.visible_annotations() for facet in facets))
    first, *others = facets
    for facet in others:
        facet.remove_labels(common)
    return _MeasuredBlock(
        facets,
        _label([facet.x for facet in facets], first.x_scale, options.x_label),
        _label([facet.y for facet in facets], first.y_scale, options.y_label),
        axis_label(first.right, first.y_scale) if first.right else "",
    )


def _label(axes: list[Axis], scale: Scale, typed: str | None) -> str:
    """A label that the user gave to any facet is that of all."""
    axis = next((axis for axis in axes if axis.is_label_final), axes[0])
    return axis_label(axis._replace(log=all(axis.log for axis in axes)).with_typed_label(typed), scale)


def _are_equal(scales: list[Scale]) -> bool:
    return len(set(scales)) == 1


def _notes(blocks: Sequence[_MeasuredBlock]) -> list[str]:
    """A facet is too small for a note, so the notes stand below the grid, with the names of their facets."""
    notes = []
    for block in blocks:
        titles = defaultdict(list)
        for facet in block.facets:
            for note in facet.notes:
                titles[note].append(facet.title)
        for note, names in titles.items():
            places = [block.facets[0].saved.section] if len(blocks) > 1 else []
            if len(names) < len(block.facets):
                places += names if len(names) <= _MAX_NAMES_IN_A_NOTE else [counted(len(names), "facet")]
            notes.append(f"{', '.join(places)}: {note}" if places else note)
    if len(notes) > _MAX_NOTES:
        return [*notes[: _MAX_NOTES - 1], f"and {len(notes) - _MAX_NOTES + 1:,} more such notes"]
    return notes
