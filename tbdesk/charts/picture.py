"""The size and layout of a saved picture."""

import math
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

SUFFIXES = (".png", ".svg", ".pdf")
SIDE_RANGE = (100, 30_000)
DPI_RANGE = (30, 2400)
FONT_RANGE = (4, 72)
MOST_CHARTS = 5000
MOST_PIXELS = 250_000_000

_SCREEN_DPI = 96
_ALONE, _ON_A_SHEET, _SMALLEST = (640, 400), (440, 300), (300, 210)
_STACKED = (900, 280)
_CRAMPED = (150, 140)  # With a chosen font size, the least in which axes and labels still fit.
USUAL_POINTS = 8.25


class PictureTooLarge(Exception):
    pass


class LegendPlace(StrEnum):
    """Of the legend. The corners are those of the first chart."""

    BELOW = "below"
    RIGHT = "right"
    INSIDE = "inside"
    """In the corner where it covers least."""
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
    """Of the only chart, or else of the sheet. For these three, None is the chart's own and "" is none."""
    x_label: str | None = None
    y_label: str | None = None
    points: float | None = None
    """The size of the ticks' labels, which all else follows."""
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
    """Pixels to a unit of layout, which is a screen pixel."""
    columns: int
    cell: tuple[float, float]

    @property
    def points(self) -> float:
        return USUAL_POINTS * self.zoom * _SCREEN_DPI / self.dpi


def plan(
    charts: int,
    options: PictureOptions,
    legend_height: Callable[[float], float],
    raster: bool,
    stacked: bool = False,
    headroom: int = 0,
) -> PictureLayout:
    """`legend_height` says how much room all else needs, above and below the charts, given the width.

    `stacked` charts are wide, and lie below each other. `headroom` is what each needs for its subtitle and notes.
    """
    if charts > MOST_CHARTS:
        raise PictureTooLarge(f"{charts:,} charts are too many for one sheet; narrow the tags down to {MOST_CHARTS:,}")
    charts = max(charts, 1)  # The last one may go while its picture is previewed.
    if options.size is None:
        sheet = _natural(charts, options, legend_height, stacked)
    else:
        sheet = _fitted(charts, options, legend_height, stacked, headroom)
    width, height = sheet.pixels
    if raster and (width * height > MOST_PIXELS or max(width, height) > SIDE_RANGE[1]):
        raise PictureTooLarge(
            f"{width:,} × {height:,} pixels are too many for a PNG; choose fewer charts, a lower DPI, or SVG or PDF"
        )
    return sheet


def _natural(
    charts: int, options: PictureOptions, legend_height: Callable[[float], float], stacked: bool
) -> PictureLayout:
    cell = _ALONE if charts == 1 else _ON_A_SHEET
    columns = charts if charts <= 3 else 2 if charts == 4 else max(3, round(math.sqrt(charts * 0.7)))
    if stacked:
        cell, columns = (_STACKED[0], _ALONE[1]) if charts == 1 else _STACKED, 1
    width = columns * cell[0]
    height = math.ceil(charts / columns) * cell[1] + legend_height(width)
    dpi = options.dpi or (300 if charts <= 4 else 192 if charts <= (30 if stacked else 60) else _SCREEN_DPI)
    zoom = dpi / _SCREEN_DPI * (options.points or USUAL_POINTS) / USUAL_POINTS
    return PictureLayout((round(width * zoom), round(height * zoom)), dpi, zoom, columns, cell)


def _fitted(
    charts: int, options: PictureOptions, legend_height: Callable[[float], float], stacked: bool, headroom: int
) -> PictureLayout:
    assert options.size
    width, height = options.size

    def zoom_for(columns: int, cell: tuple[int, int]) -> float:
        return min(width / columns / cell[0], height / math.ceil(charts / columns) / cell[1])

    columns = 1 if stacked else max(range(1, charts + 1), key=lambda columns: zoom_for(columns, _ON_A_SHEET))
    rows = math.ceil(charts / columns)
    zoom = options.dpi / _SCREEN_DPI if options.dpi else max(1, zoom_for(columns, _STACKED if stacked else _ALONE))
    dpi = zoom * _SCREEN_DPI
    # Where there is no room for text of that size, everything shrinks rather than overlaps.
    smallest = (_CRAMPED[0], _CRAMPED[1] + headroom) if options.points else _SMALLEST
    zoom = min(zoom * (options.points or USUAL_POINTS) / USUAL_POINTS, zoom_for(columns, smallest))
    while (cell_height := (height / zoom - legend_height(width / zoom)) / rows) < smallest[1] * 0.8:
        zoom *= 0.95
    return PictureLayout(options.size, dpi, zoom, columns, (width / zoom / columns, cell_height))
