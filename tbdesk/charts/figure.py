"""Every chart in the product is a Figure."""

from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from tbdesk.charts.scale import Frame, Scale
from tbdesk.charts.shapes import Shape
from tbdesk.model.annotations import StepNote
from tbdesk.model.math_text import formatted
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import ChartView, LineStyle

Range = tuple[float, float]


class Unit(Enum):
    NUMBER = auto()
    COUNT = auto()
    DURATION = auto()
    CLOCK = auto()
    BYTES = auto()
    DATE = auto()
    """Seconds since 1970 in a log's own time zone. Unlike CLOCK, it is not converted to this machine's zone."""


class Axis(NamedTuple):
    label: str
    unit: Unit = Unit.NUMBER
    log: bool = False
    from_zero: bool = False
    extent: Range | None = None
    """A range that the axis always covers, so that charts line up."""
    names: Callable[[int], str] | None = None
    """If set, the axis lists rows, numbered from 1 at the top. The function returns a row's name."""
    room: str = ""
    """A label to leave room for, so that charts line up."""
    is_label_final: bool = False
    """The user wrote the label, so nothing is added to it."""
    ticks: tuple[tuple[float, str], ...] | None = None
    """Fixed ticks. If set, the axis covers only its extent, and cannot be zoomed."""
    is_named_on_screen: bool = False
    """Show the label in the window too, because the panel's controls do not name this axis."""
    headings: tuple[tuple[int, str], ...] = ()
    """For an axis of rows: if set, only these rows are labelled."""
    is_step: bool = False
    """The axis shows the step cursor."""
    value_scale: Scale | None = None
    """For an axis with fixed ticks: maps a value to its position in the extent, for reference lines.

    Texts such as NaN have their ticks below the scale's start.
    """

    @property
    def has_numbers(self) -> bool:
        return self.names is None and self.ticks is None

    @property
    def takes_references(self) -> bool:
        return self.has_numbers or self.value_scale is not None

    def position_of(self, value: float) -> float | None:
        """Returns None if the axis has no place for the value."""
        if (scale := self.value_scale) is None:
            return value if self.has_numbers else None
        is_among_texts = scale.start > 0 and scale.pixel(value) < 0.6 * scale.start
        return None if is_among_texts or (scale.log and value <= 0) else scale.pixel(value)

    def with_typed_label(self, typed: str | None) -> "Axis":
        """None keeps the label, and "" hides it."""
        if typed is None:
            return self
        return self._replace(label=formatted(typed), is_label_final=True, is_named_on_screen=bool(typed))


class ColourBar(NamedTuple):
    label: str
    slots: tuple[int, ...]
    """Evenly spaced colours, from the bottom."""
    ticks: tuple[tuple[float, str], ...]
    """Positions along the bar from 0 to 1, in rising order, and their labels."""
    span: Range = (0, 1)
    """The range of the y axis that the bar stands beside."""


class Sample(NamedTuple):
    """One logged point, for hovering."""

    x: float
    value: float
    smoothed: float | None
    step: int
    height: float | None = None
    """The y at which the point is drawn, if that differs from its value."""
    runs: tuple[int, int] | None = None
    """For a group: the number of runs that have this point, and the total number of runs."""
    band: Range | None = None

    @property
    def drawn(self) -> float:
        if self.height is not None:
            return self.height
        return self.value if self.smoothed is None else self.smoothed


class Layer(Protocol):
    """Holds the full data, and computes the shapes that are visible in a frame."""

    key: str
    """Everything with the same key is highlighted together, in every chart and list."""
    label: str
    slot: int
    """Selects the layer's colour; -1 for shading."""
    size: int
    x_range: Range | None

    def y_range(self, within: Range | None) -> Range | None: ...

    def y_sample(self, within: Range | None, stride: int) -> Floats:
        """Returns every `stride`th drawn value, for detecting outliers."""

    def background(self, frame: Frame) -> Iterator[Shape]:
        """Yields what is drawn below the `shapes` of all layers."""

    def shapes(self, frame: Frame) -> Iterator[Shape]: ...

    def marks(self, frame: Frame) -> Iterator[Shape]:
        """Yields what is drawn above the `shapes` of all layers."""

    def nearest(self, x: float, y: float) -> Sample | None:
        """Returns the point nearest in x. `y` breaks ties."""

    def extremes(self, within: Range) -> list[Sample]:
        """Returns the lowest and highest points of a narrow range, so that the user can hover over a spike."""


class Pick(NamedTuple):
    """The bar under the pointer."""

    key: str
    title: str
    facts: list[tuple[str, str]]
    step: int | None = None


class Picker(Protocol):
    """Finds the item under the pointer, in a chart of separate items such as bars."""

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        """`x` and `y` are in pixels."""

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
    """A hint that is shown only in the window."""
    captions: tuple[str, ...] = ()
    """Shown only in saved pictures, whose reader cannot hover or see the controls."""
    mark_captions: tuple[str, ...] = ()
    """Those of the captions that explain marks. Even a paper's figure shows them."""
    has_legend: bool = False
    """The chart has its own legend above it, because its lines are not the runs of the Runs panel."""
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
    """Labels and slots, shown above the chart, that explain each dash pattern."""
    legend: tuple[tuple[str, int], ...] | None = None
    """What a saved picture lists instead of the layers."""

    colour_bar: ColourBar | None = None
    subtitle: str = ""
    scene: Any = None
    """Something that has no axes and paints itself, such as an image."""
    sets_step: bool = False
    """A click moves the step cursor to the point under the pointer."""
    scaled_with: tuple[Layer, ...] = ()
    """Layers of other charts that this chart's y axis must also cover."""
    reuses_layers: bool = False
    """The chart's next figure has the same object for a layer that has not changed. Such layers draw no text."""
    step_notes: tuple[StepNote, ...] = ()
    """Shown if the x axis is the step."""
    places: Mapping[str, int] = {}
    """The places in the legend that the user gave, by the key of a layer. Other layers follow by name."""

    @property
    def is_brushed(self) -> bool:
        """A drag selects what it covers, instead of zooming."""
        return self.x.ticks is not None

    def with_typed_labels(self, view: ChartView) -> "Figure":
        title = self.title if view.title is None else formatted(view.title)
        x, y = self.x.with_typed_label(view.x_label), self.y.with_typed_label(view.y_label)
        return self._replace(title=title, x=x, y=y)

    def frame_for(self, layer: Layer, frame: Frame) -> Frame:
        return frame._replace(y=frame.right) if frame.right and layer in self.on_right else frame
