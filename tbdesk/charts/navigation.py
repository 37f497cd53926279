"""What zooming and panning do to a chart's view."""

from dataclasses import replace

from tbdesk.charts.figure import Figure, Unit
from tbdesk.charts.limits import data_x_range
from tbdesk.charts.scale import Frame, Scale, is_resolvable
from tbdesk.workspace.charts import ChartView, Limits

MIN_DRAG = 8
"""A box thinner than this many pixels does not zoom that axis."""


def boxed(view: ChartView, figure: Figure, frame: Frame, x: tuple[float, float], y: tuple[float, float]) -> ChartView:
    if abs(x[1] - x[0]) >= MIN_DRAG:
        view = replace(view, x=_limits(frame.x.between(*x), view.x, figure.x.unit))
    if abs(y[1] - y[0]) >= MIN_DRAG:
        view = replace(view, y=_limits(frame.y.between(*y), view.y, figure.y.unit), typed=False)
    return view


def panned(view: ChartView, frame: Frame, dx: float, dy: float) -> ChartView:
    x = _limits(frame.x.shifted(dx), view.x) if dx else view.x
    y = _limits(frame.y.shifted(dy), view.y) if dy and not view.typed else view.y
    return replace(view, x=x, y=y)


def zoomed(view: ChartView, figure: Figure, frame: Frame, x: float, y: float, factor: float) -> ChartView:
    """Zooms y only if a zoom box has set it. Otherwise y keeps fitting the data, so that the line stays in view."""
    scale = frame.x.zoomed(x, factor)
    extent = data_x_range(figure)
    if factor < 1 and (extent is None or scale.pixel(extent[1]) - scale.pixel(extent[0]) <= scale.end - scale.start):
        return replace(view, x=Limits(), y=view.y if view.typed else Limits())
    if factor < 1 and extent and extent[0] <= frame.x.low and frame.x.high <= extent[1]:
        # Shift the view back into the data instead of showing empty space beyond its end.
        scale = scale.shifted(min(0, scale.start - scale.pixel(extent[0])) + max(0, scale.end - scale.pixel(extent[1])))
        scale = scale._replace(low=max(scale.low, extent[0]), high=min(scale.high, extent[1]))
    if view.y.is_set and not view.typed:
        view = replace(view, y=_limits(frame.y.zoomed(y, factor), view.y, figure.y.unit))
    return replace(view, x=_limits(scale, view.x, figure.x.unit))


def _limits(scale: Scale, fallback: Limits, unit: Unit = Unit.NUMBER) -> Limits:
    low, high = scale.low, scale.high
    if unit is Unit.COUNT and high - low < 2 and not scale.log:  # There is nothing to see between two steps.
        low, high = round((low + high) / 2) - 1.0, round((low + high) / 2) + 1.0
    return Limits(low, high) if is_resolvable(low, high) else fallback
