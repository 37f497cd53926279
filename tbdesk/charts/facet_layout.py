"""Where the facets of a saved picture go. All have plots of one size. Lengths are in screen pixels.

A *block* has the facets of one chart, and one y label. The blocks stand below each other.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from tbdesk.charts.page_layout import ChartPlace, PictureLayout, Surround
from tbdesk.charts.picture import DEFAULT_POINTS, SCREEN_DPI, PictureOptions

RIGHT_OF_PLOT = 10
_NATURAL_PLOT = (200, 136)
_MIN_PLOT = (70, 44)
_MIN_PAPER_PLOT_WIDTH = 100
_ASPECT = _NATURAL_PLOT[0] / _NATURAL_PLOT[1]
_MAX_PLOT_WIDTH_FOR_A_TITLE = 120
_ROW_GAP = 5
_SHRINK_STEP = 0.98
_MAX_STEPS = 500
_MAX_CHARTS_AT_PRINT_DPI = 60


class FacetGrid(NamedTuple):
    """Says that a picture's charts are facets. Those of one section form a block."""

    columns: int = 0
    """0 chooses a number that suits the picture."""
    shares_y: bool = False


class FacetBlock(NamedTuple):
    size: int
    shares_x_ticks: bool
    has_x_label: bool


class FacetNeeds(NamedTuple):
    blocks: Sequence[FacetBlock]
    title: tuple[float, float]
    """The width of the widest title, and the height above each plot."""
    margins: tuple[float, float]
    """The room left of the plots of the first column, and left of the others."""
    sides: tuple[float, float]
    """The room left and right of the grid, for the y labels."""
    ticks_height: float
    label_height: float


def default_columns(count: int, most: int | None = None) -> int:
    """Returns a number of columns that leaves few places empty. By default the grid is wider than it is high."""
    rows = math.ceil(count / max(1, most or math.ceil(math.sqrt(2 * count))))
    return math.ceil(count / rows)


def plan_facets(needs: FacetNeeds, columns: int, options: PictureOptions, surround: Surround) -> PictureLayout:
    """A place's `left` and `width` are those of its plot."""
    most = max(block.size for block in needs.blocks)
    choices = [min(columns, most)] if columns else sorted({default_columns(most, n) for n in range(1, most + 1)})
    scale = (options.points or DEFAULT_POINTS) / DEFAULT_POINTS / SCREEN_DPI
    dpi: float
    if options.size is None:
        dpi = options.dpi or (300 if sum(block.size for block in needs.blocks) <= _MAX_CHARTS_AT_PRINT_DPI else 144)
        return _automatic_layout(_Grid(needs, choices[0] if columns else default_columns(most)), dpi, scale, surround)
    grids = [_Grid(needs, choice) for choice in choices]
    width, height = options.size
    dpi = options.dpi or SCREEN_DPI * max(1, *(grid.natural_zoom(width, height) for grid in grids))
    if options.max_inches:
        wanted = _height_on_paper(grids, width / (dpi * scale), surround) * dpi * scale
        height = height if wanted < 1.1 * height else round(min(wanted, options.max_inches * dpi))
    return _fixed_size_layout(grids, (width, height), dpi, scale, surround)


def _automatic_layout(grid: "_Grid", dpi: float, scale: float, surround: Surround) -> PictureLayout:
    charts_width, charts_height = grid.size(*_NATURAL_PLOT)
    width = charts_width + surround(3 * charts_width)[0]
    beside, around = surround(width)
    zoom = dpi * scale
    pixels = round(width * zoom), round((charts_height + around) * zoom)
    return PictureLayout(pixels, dpi, zoom, grid.places(width - beside, charts_height), charts_height)


def _height_on_paper(grids: Sequence["_Grid"], width: float, surround: Surround) -> float:
    """A column of a paper has a fixed width. It takes as many facets as can be read, and the height follows."""
    beside, around = surround(width)
    widths = {grid: grid.plot_size(width - beside, 0)[0] for grid in grids}
    wide_enough = [grid for grid in grids if widths[grid] >= max(_MIN_PAPER_PLOT_WIDTH, grid.min_plot_width)]
    grid = wide_enough[-1] if wide_enough else grids[0]
    plot_width = min(widths[grid], _NATURAL_PLOT[0])
    return grid.size(plot_width, max(plot_width / _ASPECT, _MIN_PLOT[1]))[1] + around


def _fixed_size_layout(
    grids: Sequence["_Grid"], size: tuple[int, int], dpi: float, scale: float, surround: Surround
) -> PictureLayout:
    """Chooses the grid that allows the largest text, and then the one with the largest plots of the natural shape."""

    def room(steps: int) -> tuple[float, float]:
        width, height = (side / (dpi * scale * _SHRINK_STEP**steps) for side in size)
        beside, around = surround(width)
        return width - beside, height - around

    steps = bisect_left(range(_MAX_STEPS), True, key=lambda steps: any(grid.fits(*room(steps)) for grid in grids))
    width, height = room(steps)

    def merit(grid: _Grid) -> tuple[bool, float]:
        plot_width, plot_height = grid.plot_size(width, height)
        return grid.fits(width, height), min(plot_width / _ASPECT, plot_height)

    zoom = dpi * scale * _SHRINK_STEP**steps
    return PictureLayout(size, dpi, zoom, max(grids, key=merit).places(width, height), height)


class _Grid:
    def __init__(self, needs: FacetNeeds, columns: int) -> None:
        self._needs, self._columns = needs, columns
        self._rows = sum(math.ceil(block.size / columns) for block in needs.blocks)
        first, others = needs.margins
        self._spare_width = sum(needs.sides) + first + (columns - 1) * others + columns * RIGHT_OF_PLOT
        self._spare_height = self._placed(0, 0)[1]
        self.min_plot_width = max(_MIN_PLOT[0], min(needs.title[0] - others, _MAX_PLOT_WIDTH_FOR_A_TITLE))

    def size(self, plot_width: float, plot_height: float) -> tuple[float, float]:
        return self._spare_width + self._columns * plot_width, self._spare_height + self._rows * plot_height

    def plot_size(self, width: float, height: float) -> tuple[float, float]:
        return (width - self._spare_width) / self._columns, (height - self._spare_height) / self._rows

    def natural_zoom(self, width: float, height: float) -> float:
        natural_width, natural_height = self.size(*_NATURAL_PLOT)
        return min(width / natural_width, height / natural_height)

    def fits(self, width: float, height: float) -> bool:
        plot_width, plot_height = self.plot_size(width, height)
        return plot_width >= self.min_plot_width and plot_height >= _MIN_PLOT[1]

    def places(self, width: float, height: float) -> list[ChartPlace]:
        return self._placed(*self.plot_size(width, height))[0]

    def _placed(self, plot_width: float, plot_height: float) -> tuple[list[ChartPlace], float]:
        """Also returns the height of all blocks."""
        needs, columns = self._needs, self._columns
        pitch = plot_width + RIGHT_OF_PLOT + needs.margins[1]
        places, top = [], 0.0
        for count, shares_x_ticks, has_x_label in needs.blocks:
            for start in range(0, count, columns):
                plot_top = top + needs.title[1]
                for index in range(start, min(start + columns, count)):
                    left = needs.sides[0] + needs.margins[0] + (index - start) * pitch
                    has_ticks = not shares_x_ticks or index + columns >= count
                    places.append(ChartPlace(left, top, plot_width, plot_top, plot_height, has_ticks, has_x_label))
                # Shared ticks above an empty place need no room of their own.
                has_room_for_ticks = not shares_x_ticks or start + columns >= count
                top = plot_top + plot_height + (needs.ticks_height if has_room_for_ticks else _ROW_GAP)
            top += needs.label_height if has_x_label else _ROW_GAP
        return places, top
