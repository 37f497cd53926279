"""The charts that `add_custom_scalars` logs."""

from functools import cache, lru_cache
from typing import Any

from google.protobuf.message import DecodeError

from tbdesk.formats.events import schema
from tbdesk.formats.messages import build_messages
from tbdesk.model.charts import Margin
from tbdesk.model.run import LoggedChart
from tbdesk.model.text import decoded

_MAX_ENTRIES = 2000


@cache
def _layout_class() -> Any:
    return build_messages("layout", schema.LAYOUT)["Layout"]


def layout_in(text: bytes) -> tuple[LoggedChart, ...]:
    """Raises ValueError."""
    try:
        return _charts(text)
    except DecodeError:
        raise ValueError("it is not a valid layout") from None


@lru_cache(maxsize=8)
def _charts(text: bytes) -> tuple[LoggedChart, ...]:
    categories = _layout_class().FromString(text).categories
    charts = [(category.title, chart) for category in categories for chart in category.charts]
    if sum(1 + len(chart.lines.patterns) + len(chart.bands.series) for _, chart in charts) > _MAX_ENTRIES:
        raise ValueError(f"it has over {_MAX_ENTRIES:,} charts and lines")
    return tuple(
        LoggedChart(
            decoded(category),
            decoded(chart.title),
            tuple(map(decoded, chart.lines.patterns)),
            tuple(Margin(*map(decoded, (band.value, band.lower, band.upper))) for band in chart.bands.series),
        )
        for category, chart in charts
    )
