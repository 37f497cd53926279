"""How charts are to be shown."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple, Self

from tbdesk.model.annotations import ReferenceLine, StepNote, check_annotation_count
from tbdesk.model.charts import Relation, XAxis, check_weight

DEFAULT_WEIGHT = 0.6
MIN_POINTS_TO_SMOOTH = 100


@dataclass(frozen=True)
class ScalarOptions:
    smoothing: float = DEFAULT_WEIGHT
    x: XAxis = XAxis.STEP
    log_x: bool = False
    log_y: bool = False
    clip_outliers: bool = False
    show_superseded: bool = False
    x_tag: str = ""
    auto_smoothing: bool = False
    """The user has not set a weight. Older workspaces lack this key, and their weight applies to every line."""
    vs_baseline: Relation = Relation.NONE
    run_counts: bool = True
    """A group's label ends in the number of its runs."""
    notes: tuple[StepNote, ...] = ()

    def __post_init__(self) -> None:
        check_weight(self.smoothing)
        check_annotation_count(len(self.notes), "notes")

    @property
    def leaves_sparse_lines(self) -> bool:
        """A weight that was edited in a workspace's file counts as set, too."""
        return self.auto_smoothing and self.smoothing == DEFAULT_WEIGHT


class Limits(NamedTuple):
    """The ends of an axis. An end that is None is set from the data."""

    low: float | None = None
    high: float | None = None

    @property
    def is_set(self) -> bool:
        return self != (None, None)


_AUTOMATIC = Limits()


class UpAxis(StrEnum):
    Y = "y"
    Z = "z"
    MINUS_Y = "minus-y"


@dataclass(frozen=True)
class Camera:
    """How a scene without axes is looked at. A flat scene ignores the angles, which are in degrees."""

    azimuth: float = 30
    elevation: float = 20
    centre: tuple[float, ...] = ()
    """The x, y and z of the point in the middle of the picture. If it is empty, the whole scene is shown."""
    span: float = 1
    """With a `centre`: the length in the scene that the shorter side of the picture shows."""

    def __post_init__(self) -> None:
        numbers = self.azimuth, self.elevation, self.span, *self.centre
        if len(self.centre) not in (0, 3) or self.span <= 0 or not all(map(math.isfinite, numbers)):
            raise ValueError("a camera needs finite angles, a centre of three numbers or none, and a span above 0")


@dataclass(frozen=True)
class ChartView:
    """One chart's settings. A switch that is None takes the panel's value."""

    x: Limits = _AUTOMATIC
    y: Limits = _AUTOMATIC
    typed: bool = False
    """The y limits were typed, so zooming leaves them alone, and values beyond them are marked."""
    log_x: bool | None = None
    log_y: bool | None = None
    clip_outliers: bool | None = None
    camera: Camera | None = None
    """For a scene that the user has turned, moved or zoomed."""
    title: str | None = None
    """Here and in the two labels, None keeps the chart's own text, and "" hides it. They may hold math."""
    x_label: str | None = None
    y_label: str | None = None
    references: tuple[ReferenceLine, ...] = ()

    def __post_init__(self) -> None:
        check_annotation_count(len(self.references), "reference lines in a chart")

    @property
    def is_zoomed(self) -> bool:
        return self.x.is_set or self.y.is_set or bool(self.camera and self.camera.centre)

    def fitted(self) -> Self:
        """Resets the zoom. If the chart is not zoomed, shows the outliers too, and turns a scene back."""
        if self.is_zoomed:
            camera = self.camera and Camera(self.camera.azimuth, self.camera.elevation)
            return replace(self, x=_AUTOMATIC, y=_AUTOMATIC, typed=False, camera=camera)
        return replace(self, clip_outliers=False, camera=None)

    def zoomed_to(self, x: Limits, y: Limits = _AUTOMATIC) -> Self:
        return replace(self, x=x, y=y, typed=False)

    def with_new_axis(self, axis: str) -> Self:
        """Drops the limits, label and reference lines of "x" or "y", which now shows another quantity."""
        view = replace(self, references=tuple(line for line in self.references if line.axis != axis))
        if axis == "x":
            return replace(view, x=_AUTOMATIC, x_label=None)
        return replace(view, y=_AUTOMATIC, typed=False, y_label=None)

    def applied_to(self, options: ScalarOptions) -> ScalarOptions:
        overrides = {name: getattr(self, name) for name in SWITCHES if getattr(self, name) is not None}
        return replace(options, **overrides)


SWITCHES = {"log_x": "Log X Axis", "log_y": "Log Y Axis", "clip_outliers": "Clip Outliers"}
"""The settings that both a panel and each of its charts have, with their labels."""


@dataclass(frozen=True)
class PanelView:
    """How a panel's charts are zoomed and collapsed."""

    charts: dict[str, ChartView] = field(default_factory=dict)
    others: ChartView = ChartView()
    linked: bool = False
    x: Limits = _AUTOMATIC
    """The range that linked charts share."""
    axes: dict[str, Limits] = field(default_factory=dict)
    """The shared ranges of the charts that have a separate x axis, by the name of the axis."""
    collapsed: tuple[str, ...] = ()
    maximised: str | None = None
    """The chart that fills the panel, or the entry that is chosen in its list."""
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What else is chosen in the panel, under names that the panel gives."""


class LineStyle(NamedTuple):
    marker: str = "o"
    """One of matplotlib's letters, or empty."""
    width: float = 1.0
    """Multiplies the size of lines and markers."""
    opacity: float = 1.0


def view_of(panel: PanelView, key: str, axis: str = "", is_linked: bool = False) -> ChartView:
    """Returns a chart's view with its shared x range. `axis` names the chart's separate x axis, if it has one."""
    view = panel.charts.get(key, panel.others)
    if axis:
        return replace(view, x=panel.axes.get(axis, _AUTOMATIC))
    return replace(view, x=panel.x) if is_linked or panel.linked else view


MAX_CHART_COLUMNS = 12
HEIGHT_RANGE = (0.5, 3.0)


@dataclass(frozen=True)
class ChartSize:
    columns: int = 1
    height: float = 1.0
    """A multiple of the default height."""

    def __post_init__(self) -> None:
        if not (1 <= self.columns <= MAX_CHART_COLUMNS and HEIGHT_RANGE[0] <= self.height <= HEIGHT_RANGE[1]):
            raise ValueError(
                f"a chart must be 1 to {MAX_CHART_COLUMNS} columns wide, "
                f"and {HEIGHT_RANGE[0]} to {HEIGHT_RANGE[1]} times the default height"
            )
