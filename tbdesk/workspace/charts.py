"""How charts are to be shown."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from tbdesk.model.charts import XAxis, check_weight


@dataclass(frozen=True)
class ScalarOptions:
    smoothing: float = 0.6
    x: XAxis = XAxis.STEP
    log_x: bool = False
    log_y: bool = False
    clip_outliers: bool = False
    show_superseded: bool = False
    x_tag: str = ""

    def __post_init__(self) -> None:
        check_weight(self.smoothing)


class Limits(NamedTuple):
    """An end that is None follows the data."""

    low: float | None = None
    high: float | None = None

    @property
    def is_set(self) -> bool:
        return self != (None, None)


_FREE = Limits()


@dataclass(frozen=True)
class ChartView:
    """One chart's own settings. A switch that is None follows the panel's."""

    x: Limits = _FREE
    y: Limits = _FREE
    typed: bool = False
    """The y limits were typed, so zooming leaves them alone, and values beyond them are marked."""
    log_x: bool | None = None
    log_y: bool | None = None
    clip_outliers: bool | None = None

    @property
    def is_zoomed(self) -> bool:
        return self.x.is_set or self.y.is_set

    def fitted(self) -> Self:
        """With no zoom; or, if there was none, with the outliers too."""
        if self.is_zoomed:
            return replace(self, x=_FREE, y=_FREE, typed=False)
        return replace(self, clip_outliers=False)

    def applied_to(self, options: ScalarOptions) -> ScalarOptions:
        own = {name: getattr(self, name) for name in SWITCHES if getattr(self, name) is not None}
        return replace(options, **own)


SWITCHES = {"log_x": "Log X Axis", "log_y": "Log Y Axis", "clip_outliers": "Clip Outliers"}
"""The settings that both a panel and each of its charts have, with their names."""


@dataclass(frozen=True)
class PanelView:
    """How a panel's charts are zoomed and folded."""

    charts: dict[str, ChartView] = field(default_factory=dict)
    others: ChartView = ChartView()
    linked: bool = False
    x: Limits = _FREE
    """The range that linked charts share."""
    axes: dict[str, Limits] = field(default_factory=dict)
    """The same for charts that have an x axis apart."""
    collapsed: tuple[str, ...] = ()
    maximised: str | None = None
    """The chart that fills the panel, or the entry that is chosen in its list."""


class LineStyle(NamedTuple):
    marker: str = "o"
    """One of matplotlib's letters, or empty."""
    width: float = 1.0
    """Multiplies the size of lines and markers."""
    opacity: float = 1.0


def view_of(panel: PanelView, key: str, axis: str = "", is_linked: bool = False) -> ChartView:
    """As a panel shows it. `axis` names the one that the chart has apart."""
    view = panel.charts.get(key, panel.others)
    if axis:
        return replace(view, x=panel.axes.get(axis, _FREE))
    return replace(view, x=panel.x) if is_linked or panel.linked else view


WIDEST, HEIGHT_RANGE = 12, (0.5, 3.0)


@dataclass(frozen=True)
class ChartSize:
    columns: int = 1
    height: float = 1.0
    """In usual heights."""

    def __post_init__(self) -> None:
        if not (1 <= self.columns <= WIDEST and HEIGHT_RANGE[0] <= self.height <= HEIGHT_RANGE[1]):
            raise ValueError(
                f"a chart may be 1 to {WIDEST} columns wide, and {HEIGHT_RANGE[0]} to {HEIGHT_RANGE[1]} high"
            )
