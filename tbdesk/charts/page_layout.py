"""Where the charts of a saved picture go, and how large its text can be. Lengths are in screen pixels.

A *grid* has charts of one size. A *stack* has a panel's charts below each other, and may continue in further columns.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, combinations, pairwise, zip_longest
from typing import NamedTuple

from tbdesk.charts.picture import DEFAULT_POINTS, SCREEN_DPI, PictureOptions

_SINGLE_CELL = (640, 400)
_GRID_CELL = (440, 300)
_STACKED_CELL = (900, 280)
_MAX_COLUMNS = 5
_MAX_CHARTS_TO_TRY_ALL = 16
# Text that does not fit shrinks in steps. A second column must save more steps than its break costs.
_SHRINK_STEP = 0.98
_MAX_STEPS = 500
_COST_OF_A_COLUMN = 1
_COST_OF_SPLITTING_AN_AXIS = 7
_COST_OF_SPLITTING_A_SECTION = 3
_COST_OF_SPLITTING_BOTH = 19

_Row = Sequence[int | None]
"""The indices of charts side by side. None is an empty place."""
_Columns = Sequence[Sequence[_Row]]


class ChartNeeds(NamedTuple):
    min_width: float = 150
    min_plot: float = 50
    """The least height of the area between the axes."""
    natural_plot: float = 150
    """That height in a stack whose size is automatic."""
    share: float = 1
    """Spare room is given out in proportion to this."""
    above: Callable[[float], float] = lambda width: 0
    """Returns the height of the title, legend and notes, at a given width."""
    ticks_height: float = 0
    label_height: float = 0
    x_name: object = None
    """A chart above one with an equal name shares its x label."""
    x_range: object = None
    """If the ranges are equal too, a chart of a stack may also share the ticks."""
    section: str = ""


class ChartPlace(NamedTuple):
    left: float
    top: float
    width: float
    plot_top: float
    plot_height: float
    has_x_ticks: bool
    has_x_label: bool


class PictureLayout(NamedTuple):
    pixels: tuple[int, int]
    dpi: float
    zoom: float
    """Picture pixels per screen pixel."""
    places: list[ChartPlace]
    """Measured from the top left corner of the room for the charts."""
    charts_height: float

    @property
    def points(self) -> float:
        return DEFAULT_POINTS * self.zoom * SCREEN_DPI / self.dpi


Surround = Callable[[float], tuple[float, float]]
"""Takes the picture's width. Returns the width and the height that its headers, legend and captions take."""


def plan(
    needs: Sequence[ChartNeeds], rows: Sequence[int], options: PictureOptions, surround: Surround
) -> PictureLayout:
    """`rows` says how many charts share each row of a stack. Without rows, the charts form a grid."""
    if options.size is None:
        return _automatic_layout(needs, rows, options, surround)
    return _fixed_size_layout(needs, rows, options, options.size, surround)


def _automatic_layout(
    needs: Sequence[ChartNeeds], rows: Sequence[int], options: PictureOptions, surround: Surround
) -> PictureLayout:
    if rows:
        placer = _Placer([chart._replace(min_plot=chart.natural_plot) for chart in needs], shares_ticks=False)
        column = _stacked_rows(rows)
        width, height = _STACKED_CELL[0], _SINGLE_CELL[1] if len(needs) == 1 else 0
    else:
        placer = _Placer(needs, shares_ticks=False)
        across = min(options.columns, len(needs)) or _default_columns(len(needs))
        cell = _SINGLE_CELL if len(needs) == 1 else _GRID_CELL
        column = _grid_rows(len(needs), across)
        width, height = across * cell[0], len(column) * cell[1]
    # A wider picture may also get a wider legend, so one widening is not always enough.
    while (missing := placer.min_width(column) + surround(width)[0] - width) > 0:
        width += math.ceil(missing)
    beside, around = surround(width)
    charts_height = max(height, placer.min_height(column, width - beside))
    dpi = options.dpi or _default_dpi(len(column) if rows else len(needs), bool(rows))
    zoom = dpi / SCREEN_DPI * (options.points or DEFAULT_POINTS) / DEFAULT_POINTS
    pixels = round(width * zoom), round((charts_height + around) * zoom)
    return PictureLayout(pixels, dpi, zoom, placer.place([column], width - beside, charts_height), charts_height)


def _fixed_size_layout(
    needs: Sequence[ChartNeeds], rows: Sequence[int], options: PictureOptions, size: tuple[int, int], surround: Surround
) -> PictureLayout:
    """Chooses the arrangement that allows the largest text, up to the size that was asked for."""
    width, height = size
    placer = _Placer(needs, shares_ticks=bool(rows))

    def zoom_for(across: int, count: int, cell: tuple[int, int]) -> float:
        return min(width / across / cell[0], height / math.ceil(count / across) / cell[1])

    choices: list[tuple[int, _Columns]]
    if rows:
        choices = [(0, [_stacked_rows(rows)]), *_stack_in_columns(needs)]
        natural_zoom = zoom_for(1, len(rows), _STACKED_CELL)
    else:
        across = max(range(1, len(needs) + 1), key=lambda across: zoom_for(across, len(needs), _GRID_CELL))
        across = min(options.columns, len(needs)) or across
        choices = [(0, [_grid_rows(len(needs), across)])]
        natural_zoom = zoom_for(across, len(needs), _SINGLE_CELL)
    dpi = options.dpi or max(1, natural_zoom) * SCREEN_DPI
    full_zoom = dpi / SCREEN_DPI * (options.points or DEFAULT_POINTS) / DEFAULT_POINTS

    @cache
    def room(steps: int) -> tuple[float, float]:
        zoom = full_zoom * _SHRINK_STEP**steps
        beside, around = surround(width / zoom)
        return width / zoom - beside, height / zoom - around

    best_cost, best_steps, best = math.inf, _MAX_STEPS, choices[0][1]
    for cost, columns in choices:
        most_steps = int(min(best_cost - cost - 1, _MAX_STEPS))
        if most_steps >= 0 and placer.fits(columns, *room(most_steps)):
            best_steps = bisect_left(range(most_steps), True, key=lambda steps: placer.fits(columns, *room(steps)))
            best_cost, best = best_steps + cost, columns
    places = placer.place(best, *room(best_steps))
    return PictureLayout(size, dpi, full_zoom * _SHRINK_STEP**best_steps, places, room(best_steps)[1])


def _default_columns(charts: int) -> int:
    if charts <= 3:
        return charts
    if charts == 4:
        return 2
    return max(3, round(math.sqrt(charts * 0.7)))


def _default_dpi(charts: int, stacked: bool) -> int:
    if charts <= 4:
        return 300
    if charts <= (30 if stacked else 60):
        return 192
    return SCREEN_DPI


def _grid_rows(count: int, across: int) -> list[_Row]:
    return [[index if index < count else None for index in range(at, at + across)] for at in range(0, count, across)]


def _stacked_rows(rows: Sequence[int]) -> list[_Row]:
    return [range(start, end) for start, end in pairwise(accumulate(rows, initial=0))]


def _stack_in_columns(needs: Sequence[ChartNeeds]) -> Iterator[tuple[int, _Columns]]:
    """Yields the ways to break a stack into columns, each with its cost."""
    count = len(needs)
    all_breaks: Iterator[Sequence[int]]
    if count <= _MAX_CHARTS_TO_TRY_ALL:
        all_breaks = (breaks for number in range(1, _MAX_COLUMNS) for breaks in combinations(range(1, count), number))
    else:
        lengths = sorted({math.ceil(count / columns) for columns in range(2, math.isqrt(count) + 3)}, reverse=True)
        all_breaks = (range(length, count, length) for length in lengths)
    yield _COST_OF_A_COLUMN, [[(index,) for index in range(count)]]  # Charts that were side by side get their own rows.
    for breaks in all_breaks:
        cost = sum(_cost_of_break(needs[at - 1], needs[at]) for at in breaks)
        yield cost, [[(index,) for index in range(start, end)] for start, end in pairwise([0, *breaks, count])]


def _cost_of_break(before: ChartNeeds, after: ChartNeeds) -> int:
    is_one_section = bool(before.section) and before.section == after.section
    if _share_label(before, after):
        return _COST_OF_A_COLUMN + (_COST_OF_SPLITTING_BOTH if is_one_section else _COST_OF_SPLITTING_AN_AXIS)
    return _COST_OF_A_COLUMN + (_COST_OF_SPLITTING_A_SECTION if is_one_section else 0)


def _share_label(upper: ChartNeeds, lower: ChartNeeds) -> bool:
    return upper.x_name is not None and upper.x_name == lower.x_name


def _divided(total: float, least: Sequence[float], shares: Sequence[float]) -> list[float]:
    """Divides `total` in proportion to `shares`, but gives no part less than its `least`."""
    spare_shares = sum(shares)
    for index in sorted(range(len(least)), key=lambda index: least[index] / shares[index], reverse=True):
        unit = total / spare_shares
        if least[index] <= unit * shares[index]:
            return [max(size, unit * share) for size, share in zip(least, shares, strict=True)]
        total -= least[index]
        spare_shares -= shares[index]
    return list(least)


class _MeasuredRow(NamedTuple):
    above: float
    min_plot: float
    below: float
    share: float
    x_axes: dict[int, tuple[bool, bool]]
    """For each chart: whether it has its own x ticks, and its own x label."""


class _Placer:
    def __init__(self, needs: Sequence[ChartNeeds], shares_ticks: bool) -> None:
        self._needs, self._shares_ticks = needs, shares_ticks

    def fits(self, columns: _Columns, width: float, height: float) -> bool:
        widths = self._widths(columns, width)
        return sum(widths) <= width + 1e-6 and all(
            self.min_height(*pair) <= height for pair in zip(columns, widths, strict=True)
        )

    def min_width(self, column: Sequence[_Row]) -> float:
        return max(len(row) * chart.min_width for row in column for chart in self._charts(row))

    def min_height(self, column: Sequence[_Row], width: float) -> float:
        return sum(row.above + row.min_plot + row.below for row in self._measure(column, width))

    def place(self, columns: _Columns, width: float, height: float) -> list[ChartPlace]:
        places, left = [], 0.0
        for column, column_width in zip(columns, self._widths(columns, width), strict=True):
            rows = self._measure(column, column_width)
            spare = height - sum(row.above + row.below for row in rows)
            plots = _divided(spare, [row.min_plot for row in rows], [row.share for row in rows])
            top = 0.0
            for indices, row, plot in zip(column, rows, plots, strict=True):
                cell = column_width / len(indices)
                for position, x_axis in enumerate(row.x_axes.values()):
                    places.append(ChartPlace(left + position * cell, top, cell, top + row.above, plot, *x_axis))
                top += row.above + plot + row.below
            left += column_width
        return places

    def _charts(self, row: _Row) -> list[ChartNeeds]:
        return [self._needs[index] for index in row if index is not None]

    def _widths(self, columns: _Columns, width: float) -> list[float]:
        least = [self.min_width(column) for column in columns]
        shares = [max(chart.share for row in column for chart in self._charts(row)) for column in columns]
        # A chart's area grows with both of its sides, so its column gets only the root of its share.
        return _divided(width, least, list(map(math.sqrt, shares)))

    def _measure(self, column: Sequence[_Row], width: float) -> list[_MeasuredRow]:
        measured = []
        for row, next_row in pairwise([*column, ()]):
            lower_charts = next_row if len(next_row) == len(row) else ()
            x_axes = {
                index: self._x_axis(index, lower)
                for index, lower in zip_longest(row, lower_charts)
                if index is not None
            }
            charts = self._charts(row)
            below = max(
                (chart.ticks_height if has_ticks else 0) + (chart.label_height if has_label else 0)
                for chart, (has_ticks, has_label) in zip(charts, x_axes.values(), strict=True)
            )
            above = max(chart.above(width / len(row)) for chart in charts)
            min_plot, share = max(chart.min_plot for chart in charts), max(chart.share for chart in charts)
            measured.append(_MeasuredRow(above, min_plot, below, share, x_axes))
        return measured

    def _x_axis(self, index: int, lower: int | None) -> tuple[bool, bool]:
        chart = self._needs[index]
        if lower is None or not _share_label(chart, self._needs[lower]):
            return True, True
        return not (self._shares_ticks and chart.x_range == self._needs[lower].x_range), False
