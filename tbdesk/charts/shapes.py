"""What layers ask a painter to draw, in pixels and already clipped to the frame."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.clipping import Box
from tbdesk.series.reduction import Floats


class Polyline(NamedTuple):
    x: Floats
    y: Floats
    joined: NDArray[np.bool_]
    """Whether each point is joined to the next."""
    slot: int
    faint: bool


class Symbol(Enum):
    DOT = auto()
    POINT = auto()
    """A logged value on a line that is zoomed in far enough to tell them apart."""
    ABOVE = auto()
    BELOW = auto()
    NAN = auto()
    PLUS_INFINITY = auto()
    MINUS_INFINITY = auto()
    RESTART = auto()
    ONWARD = auto()
    """The open end of a bar."""
    FEWER = auto()
    """The last point of a group before it continues with fewer runs."""


class Markers(NamedTuple):
    x: Floats
    y: Floats
    symbol: Symbol
    slot: int
    faint: bool = False


class Area(NamedTuple):
    x: Floats
    lower: Floats
    upper: Floats
    slot: int
    faint: bool = False
    strength: float = 1
    """Multiplies the opacity."""


class Shading(NamedTuple):
    """Vertical strips in the warning colour."""

    lefts: Floats
    rights: Floats
    top: float
    bottom: float
    strengths: Floats


class Boxes(NamedTuple):
    lefts: Floats
    tops: Floats
    rights: Floats
    bottoms: Floats
    slot: int | None
    """None draws the outline of a selection."""


class Raster(NamedTuple):
    """A bitmap that replaces bars when there are more bars than pixels."""

    box: Box
    cells: NDArray[np.uint8]
    """Rows from the top. 0 is transparent, and n has the colour of `slots[n - 1]`."""
    slots: tuple[int, ...]
    is_shaded: bool = False
    """If set, n is instead the opacity of the first slot's colour."""


class LineLabels(NamedTuple):
    """Labels that end just left of their positions. A label that would touch the previous one is left out."""

    x: float
    y: Floats
    texts: tuple[str, ...]
    width: float


class BarLabels(NamedTuple):
    """Dark text on light bars, with each text clipped to its bar."""

    lefts: list[float]
    rights: list[float]
    y: float
    texts: list[str]
    on_pale: list[bool]
    """Whether each bar is `PALE`, which is a dark colour in the dark theme."""


class BarCaption(NamedTuple):
    """A text after the end of a bar, or on the bar if only there it has room."""

    start: float
    end: float
    limit: float
    """The right edge of the plot."""
    y: float
    text: str
    is_faint: bool = False


Shape = BarCaption | BarLabels | LineLabels | Polyline | Markers | Area | Shading | Boxes | Raster
