"""The user's custom charts, and how all scalar charts are arranged."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from tbdesk.charts.picture import MAX_GRID_COLUMNS
from tbdesk.model.charts import ChartSpec
from tbdesk.workspace.charts import HEIGHT_RANGE, MAX_CHART_COLUMNS, ChartSize, ScalarOptions


@dataclass(frozen=True)
class ScalarsView:
    """Charts are identified by name. The name of a plain chart is its tag."""

    options: ScalarOptions = field(default_factory=lambda: ScalarOptions(auto_smoothing=True))
    charts: tuple[ChartSpec, ...] = ()
    """The custom charts, which are always pinned."""
    pinned: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    """The names of the charts that come first in their sections."""
    sizes: dict[str, ChartSize] = field(default_factory=dict)
    facet_columns: int = 0
    """0 chooses a number that suits the panel or the picture."""
    facets_share_y: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.facet_columns <= MAX_GRID_COLUMNS:
            raise ValueError(f"facet_columns must be from 0 to {MAX_GRID_COLUMNS}, not {self.facet_columns}")

    def custom_chart(self, name: str) -> ChartSpec | None:
        return next((chart for chart in self.charts if chart.name == name), None)

    def with_chart(self, chart: ChartSpec, instead_of: str | None = None) -> Self:
        pinned = [chart.name if name == instead_of else name for name in self.pinned]
        return replace(
            self,
            charts=(*(other for other in self.charts if other.name not in (instead_of, chart.name)), chart),
            pinned=tuple(dict.fromkeys([*pinned, chart.name])),
            sizes={chart.name if name == instead_of else name: size for name, size in self.sizes.items()},
        )

    def with_renamed_tag(self, old: str, new: str) -> Self:
        def renamed(*names: str) -> tuple[str, ...]:
            return tuple(new if name == old else name for name in names)

        charts = (
            replace(
                chart,
                name=renamed(chart.name)[0],
                tags=renamed(*chart.tags),
                right=renamed(*chart.right),
                x_tag=renamed(chart.x_tag)[0],
            )
            for chart in self.charts
        )
        return replace(
            self,
            options=replace(self.options, x_tag=renamed(self.options.x_tag)[0]),
            charts=tuple(charts),
            pinned=renamed(*self.pinned),
            order=renamed(*self.order),
            sizes=dict(zip(renamed(*self.sizes), self.sizes.values(), strict=True)),
        )

    def with_pin(self, name: str) -> Self:
        return replace(self, pinned=tuple(dict.fromkeys([*self.pinned, name])))

    def without_pin(self, name: str) -> Self:
        """Unpins a chart. A custom chart belongs to no other section, so it is removed."""
        charts = tuple(chart for chart in self.charts if chart.name != name)
        return replace(self, charts=charts, pinned=tuple(other for other in self.pinned if other != name))

    def moved(self, name: str, to: str, section: Sequence[str]) -> Self:
        """Moves the chart `name` to the position of the chart `to`, which is in `section`."""
        is_pinned = to in self.pinned
        names = list(self.pinned if is_pinned else section)
        position = names.index(to)
        names = [other for other in names if other != name]
        names.insert(position, name)
        if is_pinned:
            return replace(self, pinned=tuple(names))
        return replace(self.without_pin(name), order=tuple(dict.fromkeys([*names, *self.order])))

    def resized(self, name: str, columns: int, height: float) -> Self:
        size = ChartSize(
            min(max(columns, 1), MAX_CHART_COLUMNS), round(min(max(height, HEIGHT_RANGE[0]), HEIGHT_RANGE[1]), 2)
        )
        sizes = self.sizes | {name: size}
        return replace(self, sizes={key: value for key, value in sizes.items() if value != ChartSize()})


def name_for(tags: Sequence[str]) -> str:
    return ", ".join(tags) if len(tags) <= 3 else f"{tags[0]} and {len(tags) - 1} more"
