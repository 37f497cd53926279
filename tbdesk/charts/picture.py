"""The options of a saved picture, and their limits."""

from enum import StrEnum
from typing import NamedTuple

SUFFIXES = (".png", ".svg", ".pdf")
SIDE_RANGE = (100, 30_000)
DPI_RANGE = (30, 2400)
FONT_RANGE = (4, 72)
MAX_CHARTS = 5000
MAX_PIXELS = 250_000_000

SCREEN_DPI = 96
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


def check_count(charts: int) -> None:
    if charts > MAX_CHARTS:
        raise PictureTooLarge(f"{charts:,} charts are too many for one picture; choose at most {MAX_CHARTS:,} tags")


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > SIDE_RANGE[1]:
        raise PictureTooLarge(
            f"{width:,} × {height:,} pixels are too many for a PNG; choose fewer charts, a lower DPI, or SVG or PDF"
        )
