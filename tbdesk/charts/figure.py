"""Every chart in the product is a Figure."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Shape
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import LineStyle

Range = tuple[float, float]


class Unit(Enum):
    NUMBER = auto()
    COUNT = auto()
    DURATION = auto()
    CLOCK = auto()
    BYTES = auto()


class Axis(NamedTuple):
    label: str
    unit: Unit = Unit.NUMBER
    log: bool = False
    from_zero: bool = False
    extent: Range | None = None
    """A range to cover whatever the data, so that charts line up."""
    names: Callable[[int], str] | None = None
    """Makes it a list of rows, from 1 at the top, and names them."""
    room: str = ""
    """A label to leave room for, so that charts line up."""
    is_label_final: bool = False
    """The user wrote it, so nothing is added."""
    ticks: tuple[tuple[float, str], ...] | None = None
    """Fixed ones. The axis then covers just its extent, and cannot be zoomed."""
    is_named_on_screen: bool = False
    """The panel's controls do not say what it is."""
    headings: tuple[tuple[int, str], ...] = ()
    """Of a list of rows, the only ones to name."""
    is_step: bool = False
    """It shows the step cursor."""


class Sample(NamedTuple):
    """One logged point, for hovering."""

    x: float
    value: float
    smoothed: float | None
    step: int
    height: float | None = None
    """Where it is drawn, if that is not at its value."""
    runs: tuple[int, int] | None = None
    """For a group: how many runs back the point, and how many there are."""
    band: Range | None = None

    @property
    def drawn(self) -> float:
        if self.height is not None:
            return self.height
        return self.value if self.smoothed is None else self.smoothed


class Layer(Protocol):
    """Holds the full data, and works out what shows of it in a frame."""

    key: str
    """What is highlighted together with it, in every chart and list."""
    label: str
    slot: int
    """Picks its colour; -1 for shading."""
    size: int
    x_range: Range | None

    def y_range(self, within: Range | None) -> Range | None: ...

    def y_sample(self, within: Range | None, stride: int) -> Floats:
        """Every `stride`th value that is drawn, to judge outliers by."""

    def background(self, frame: Frame) -> Iterator[Shape]:
        """What goes below the `shapes` of all layers."""

    def shapes(self, frame: Frame) -> Iterator[Shape]: ...

    def marks(self, frame: Frame) -> Iterator[Shape]:
        """What goes above the `shapes` of all layers."""

    def nearest(self, x: float, y: float) -> Sample | None:
        """The point nearest in x; `y` decides between equals."""

    def extremes(self, within: Range) -> list[Sample]:
        """The lowest and highest points of a narrow range, so that a spike can be pointed at."""


class Pick(NamedTuple):
    """A bar that is pointed at."""

    key: str
    title: str
    facts: list[tuple[str, str]]
    step: int | None = None


class Picker(Protocol):
    """For a chart of bars, which are pointed at one by one."""

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        """At a pixel."""

    def outline(self, frame: Frame, key: str) -> Shape | None: ...


class Figure(NamedTuple):
    title: str
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    clip_outliers: bool = False
    notes: tuple[str, ...] = ()
    """What a reader of the chart must know, such as values that it cannot show."""
    advice: str = ""
    """For the window only."""
    captions: tuple[str, ...] = ()
    """For saved pictures only, whose reader cannot hover or see the controls."""
    has_legend: bool = False
    """Its own, above it, because its lines are not the runs of the Runs panel."""
    index_label: str = "Step"
    """What a sample's `step` counts, if anything."""
    style: LineStyle | None = None
    picker: Picker | None = None
    swatches: tuple[tuple[str, int], ...] = ()
    """Labels and slots of filled shapes, which the legend then lists instead of the layers."""
    right: Axis | None = None
    """A second y axis, for the layers `on_right`."""
    on_right: frozenset[Layer] = frozenset()
    dashes: tuple[tuple[str, int], ...] = ()
    """Labels and slots that say, above the chart, what each kind of line is."""
    legend: tuple[tuple[str, int], ...] | None = None
    """What a saved picture lists instead of the layers."""

    subtitle: str = ""
    scene: Any = None
    """Something that has no axes and paints itself, such as an image."""
    sets_step: bool = False
    """A click moves the step cursor to the point that is pointed at."""
    scaled_with: tuple[Layer, ...] = ()
    """Other charts' layers, which its y axis covers too."""

    @property
    def is_brushed(self) -> bool:
        """A drag selects what it covers, instead of zooming."""
        return self.x.ticks is not None

    def frame_for(self, layer: Layer, frame: Frame) -> Frame:
        return frame._replace(y=frame.right) if frame.right and layer in self.on_right else frame
