"""What zooming and panning do to a chart's view."""

from dataclasses import replace

from tbdesk.charts.figure import Figure, Unit
from tbdesk.charts.limits import data_x_range
from tbdesk.charts.scale import Frame, Scale, is_resolvable
from tbdesk.workspace.charts import ChartView, Limits

LEAST_DRAG = 8
"""A box thinner than this many pixels leaves that axis alone."""


def boxed(view: ChartView, figure: Figure, frame: Frame, x: tuple[float, float], y: tuple[float, float]) -> ChartView:
    if abs(x[1] - x[0]) >= LEAST_DRAG:
        view = replace(view, x=_limits(frame.x.between(*x), view.x, figure.x.unit))
    if abs(y[1] - y[0]) >= LEAST_DRAG:
        view = replace(view, y=_limits(frame.y.between(*y), view.y, figure.y.unit), typed=False)
    return view


def panned(view: ChartView, frame: Frame, dx: float, dy: float) -> ChartView:
    x = _limits(frame.x.shifted(dx), view.x) if dx else view.x
    return replace(view, x=x, y=_limits(frame.y.shifted(dy), view.y) if dy and not view.typed else view.y)


def zoomed(view: ChartView, figure: Figure, frame: Frame, x: float, y: float, factor: float) -> ChartView:
    """Unless a box has set it, y goes on fitting the data: zooming it too would soon lose the line."""
    along, whole = frame.x.zoomed(x, factor), data_x_range(figure)
    if factor < 1 and (whole is None or along.pixel(whole[1]) - along.pixel(whole[0]) <= along.end - along.start):
        return replace(view, x=Limits(), y=view.y if view.typed else Limits())
    if factor < 1 and whole and whole[0] <= frame.x.low and frame.x.high <= whole[1]:
        # Slide back from the end of the data instead of opening empty space beyond it.
        along = along.shifted(min(0, along.start - along.pixel(whole[0])) + max(0, along.end - along.pixel(whole[1])))
        along = along._replace(low=max(along.low, whole[0]), high=min(along.high, whole[1]))
    if view.y.is_set and not view.typed:
        view = replace(view, y=_limits(frame.y.zoomed(y, factor), view.y, figure.y.unit))
    return replace(view, x=_limits(along, view.x, figure.x.unit))


def _limits(scale: Scale, before: Limits, unit: Unit = Unit.NUMBER) -> Limits:
    low, high = scale.low, scale.high
    if unit is Unit.COUNT and high - low < 2 and not scale.log:  # There is nothing to see between two steps.
        low, high = round((low + high) / 2) - 1.0, round((low + high) / 2) + 1.0
    return Limits(low, high) if is_resolvable(low, high) else before
