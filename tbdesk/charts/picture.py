"""The size and layout of a saved picture."""

import math
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

SUFFIXES = (".png", ".svg", ".pdf")
SIDE_RANGE = (100, 30_000)
DPI_RANGE = (30, 2400)
FONT_RANGE = (4, 72)
MAX_CHARTS = 5000
MAX_PIXELS = 250_000_000

_SCREEN_DPI = 96
# The width and height of one chart, in screen pixels.
_SINGLE_CELL = (640, 400)
_SHEET_CELL = (440, 300)
_MIN_CELL = (300, 210)
_STACKED_CELL = (900, 280)
_MIN_CELL_WITH_CHOSEN_FONT = (150, 140)  # The smallest size in which axes and labels still fit.
DEFAULT_POINTS = 8.25


class PictureTooLarge(Exception):
    pass


class LegendPlace(StrEnum):
    """The legend's position. The corners are those of the first chart."""

    BELOW = "below"
    RIGHT = "right"
    INSIDE = "inside"
    """The corner where the legend hides the least data."""
    UPPER_RIGHT = "upper-right"
    UPPER_LEFT = "upper-left"
    LOWER_RIGHT = "lower-right"
    LOWER_LEFT = "lower-left"
    NONE = "none"


class PictureOptions(NamedTuple):
    size: tuple[int, int] | None = None
    """In pixels. By default the picture is as large as its charts need."""
    dpi: int | None = None
    dark: bool = False
    title: str | None = None
    """The title of a single chart, or of the sheet. Here and in the two labels, None keeps the text and "" hides it."""
    x_label: str | None = None
    y_label: str | None = None
    points: float | None = None
    """The font size of the tick labels. Everything else scales with it."""
    legend: LegendPlace = LegendPlace.BELOW
    has_captions: bool = True


PRESETS = {
    "column": PictureOptions((1950, 1380), 600, title="", points=7, legend=LegendPlace.INSIDE, has_captions=False),
    "page": PictureOptions((4050, 1560), 600, points=7, has_captions=False),
    "slide": PictureOptions((1920, 1080), 144, points=16, legend=LegendPlace.RIGHT),
}


class PictureLayout(NamedTuple):
    pixels: tuple[int, int]
    dpi: float
    zoom: float
    """Picture pixels per layout unit. A layout unit is one screen pixel."""
    columns: int
    cell: tuple[float, float]

    @property
    def points(self) -> float:
        return DEFAULT_POINTS * self.zoom * _SCREEN_DPI / self.dpi


def plan(
    charts: int,
    options: PictureOptions,
    legend_height: Callable[[float], float],
    raster: bool,
    stacked: bool = False,
    headroom: int = 0,
) -> PictureLayout:
    """`legend_height` takes the width, and returns the height of everything above and below the charts.

    `stacked` charts are wide, and form one column. `headroom` is the height of a chart's subtitle and notes.
    """
    if charts > MAX_CHARTS:
        raise PictureTooLarge(f"{charts:,} charts are too many for one picture; choose at most {MAX_CHARTS:,} tags")
    charts = max(charts, 1)  # The last chart may disappear while its picture is being previewed.
    if options.size is None:
        sheet = _automatic_layout(charts, options, legend_height, stacked)
    else:
        sheet = _fixed_size_layout(charts, options, legend_height, stacked, headroom)
    width, height = sheet.pixels
    if raster and (width * height > MAX_PIXELS or max(width, height) > SIDE_RANGE[1]):
        raise PictureTooLarge(
            f"{width:,} × {height:,} pixels are too many for a PNG; choose fewer charts, a lower DPI, or SVG or PDF"
        )
    return sheet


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
    return _SCREEN_DPI


def _automatic_layout(
    charts: int, options: PictureOptions, legend_height: Callable[[float], float], stacked: bool
) -> PictureLayout:
    if stacked:
        cell = (_STACKED_CELL[0], _SINGLE_CELL[1]) if charts == 1 else _STACKED_CELL
        columns = 1
    else:
        cell = _SINGLE_CELL if charts == 1 else _SHEET_CELL
        columns = _default_columns(charts)
    width = columns * cell[0]
    height = math.ceil(charts / columns) * cell[1] + legend_height(width)
    dpi = options.dpi or _default_dpi(charts, stacked)
    zoom = dpi / _SCREEN_DPI * (options.points or DEFAULT_POINTS) / DEFAULT_POINTS
    return PictureLayout((round(width * zoom), round(height * zoom)), dpi, zoom, columns, cell)


def _fixed_size_layout(
    charts: int, options: PictureOptions, legend_height: Callable[[float], float], stacked: bool, headroom: int
) -> PictureLayout:
    assert options.size
    width, height = options.size

    def zoom_for(columns: int, cell: tuple[int, int]) -> float:
        return min(width / columns / cell[0], height / math.ceil(charts / columns) / cell[1])

    columns = 1 if stacked else max(range(1, charts + 1), key=lambda columns: zoom_for(columns, _SHEET_CELL))
    rows = math.ceil(charts / columns)
    preferred = _STACKED_CELL if stacked else _SINGLE_CELL
    zoom = options.dpi / _SCREEN_DPI if options.dpi else max(1, zoom_for(columns, preferred))
    dpi = zoom * _SCREEN_DPI
    # If text of the chosen size does not fit, shrink everything so that nothing overlaps.
    if options.points:
        smallest = _MIN_CELL_WITH_CHOSEN_FONT[0], _MIN_CELL_WITH_CHOSEN_FONT[1] + headroom
    else:
        smallest = _MIN_CELL
    zoom = min(zoom * (options.points or DEFAULT_POINTS) / DEFAULT_POINTS, zoom_for(columns, smallest))
    while (cell_height := (height / zoom - legend_height(width / zoom)) / rows) < smallest[1] * 0.8:
        zoom *= 0.95
    return PictureLayout(options.size, dpi, zoom, columns, (width / zoom / columns, cell_height))
