"""The options of a saved picture, and their limits."""

import math
from enum import StrEnum
from typing import NamedTuple

SUFFIXES = (".png", ".svg", ".pdf")
SIDE_RANGE = (100, 30_000)
DPI_RANGE = (30, 2400)
FONT_RANGE = (4, 72)
MAX_CHARTS = 5000
MAX_GRID_COLUMNS = 100
MAX_PIXELS = 250_000_000

SCREEN_DPI = 96
DEFAULT_POINTS = 8.25
MIN_READABLE_POINTS = 6
_PAGE_INCHES = 9


class PictureTooLarge(Exception):
    pass


class LegendPlace(StrEnum):
    """The legend's position. The corners are those of the first chart."""

    BELOW = "below"
    RIGHT = "right"
    INSIDE = "inside"
    """Any place in the chart where nothing is drawn. Like a corner, it means BELOW if there is no room."""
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
    max_inches: float = 0
    """If the text would be too small to read at `size`, the picture may grow to this height."""
    keeps_typed_title: bool = False
    """An empty `title` hides only an automatic title, and not one that the user gave to the chart."""
    columns: int = 0
    """The number of columns in a grid of charts or facets. 0 chooses one that suits the picture."""
    explains_marks: bool = True
    """The captions that explain marks are shown even without `has_captions`."""

    @property
    def full_width(self) -> float:
        """The picture's width in screen pixels while its text has the full size, if that is known."""
        if not (self.size and self.dpi and self.points):
            return math.inf
        return math.floor(self.size[0] / self.dpi * SCREEN_DPI * DEFAULT_POINTS / self.points)


_PAPER = PictureOptions(dpi=600, points=7, has_captions=False, max_inches=_PAGE_INCHES)
PRESETS = {
    "column": _PAPER._replace(size=(1950, 1380), title="", keeps_typed_title=True, legend=LegendPlace.INSIDE),
    "page": _PAPER._replace(size=(4050, 1560)),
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
