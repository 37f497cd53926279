"""The user's own charts, and how all charts of scalars are arranged."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from tbdesk.model.charts import ChartSpec
from tbdesk.workspace.charts import HEIGHT_RANGE, WIDEST, ChartSize, ScalarOptions


@dataclass(frozen=True)
class ScalarsView:
    """Charts go by name, which for a plain one is its tag."""

    options: ScalarOptions = field(default_factory=ScalarOptions)
    charts: tuple[ChartSpec, ...] = ()
    """The user's own. They are always among the pinned."""
    pinned: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    """These come first in their sections."""
    sizes: dict[str, ChartSize] = field(default_factory=dict)

    def own(self, name: str) -> ChartSpec | None:
        return next((chart for chart in self.charts if chart.name == name), None)

    def with_chart(self, chart: ChartSpec, instead_of: str | None = None) -> Self:
        pinned = [chart.name if name == instead_of else name for name in self.pinned]
        return replace(
            self,
            charts=(*(one for one in self.charts if one.name not in (instead_of, chart.name)), chart),
            pinned=tuple(dict.fromkeys([*pinned, chart.name])),
            sizes={chart.name if name == instead_of else name: size for name, size in self.sizes.items()},
        )

    def with_pin(self, name: str) -> Self:
        return replace(self, pinned=tuple(dict.fromkeys([*self.pinned, name])))

    def without_pin(self, name: str) -> Self:
        """A chart of the user's own has nowhere else to be, and so goes."""
        charts = tuple(chart for chart in self.charts if chart.name != name)
        return replace(self, charts=charts, pinned=tuple(one for one in self.pinned if one != name))

    def moved(self, name: str, to: str, section: Sequence[str]) -> Self:
        """Puts it in the place of `to`, which is in `section`."""
        is_pinned = to in self.pinned
        names = list(self.pinned if is_pinned else section)
        place = names.index(to)
        (names := [one for one in names if one != name]).insert(place, name)
        if is_pinned:
            return replace(self, pinned=tuple(names))
        return replace(self.without_pin(name), order=tuple(dict.fromkeys([*names, *self.order])))

    def resized(self, name: str, columns: int, height: float) -> Self:
        size = ChartSize(min(max(columns, 1), WIDEST), round(min(max(height, HEIGHT_RANGE[0]), HEIGHT_RANGE[1]), 2))
        return replace(self, sizes={key: one for key, one in (self.sizes | {name: size}).items() if one != ChartSize()})


def name_for(tags: Sequence[str]) -> str:
    return ", ".join(tags) if len(tags) <= 3 else f"{tags[0]} and {len(tags) - 1} more"
