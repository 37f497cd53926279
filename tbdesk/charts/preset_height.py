"""A paper's column has a fixed width and no fixed height, so a preset's picture may grow to keep its text readable."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache

from tbdesk.charts.page_layout import PictureLayout
from tbdesk.charts.picture import MIN_READABLE_POINTS, PictureOptions

_STEP_INCHES = 0.1


def readable_layout(options: PictureOptions, plan: Callable[[PictureOptions], PictureLayout]) -> PictureLayout:
    """If the text would be too small to read, returns the lowest picture that has the largest text."""
    first = plan(options)
    if options.size is None or not options.max_inches or first.points >= min(MIN_READABLE_POINTS, options.points or 99):
        return first
    width, height = options.size
    heights = range(height, round(options.max_inches * first.dpi) + 1, round(_STEP_INCHES * first.dpi))
    if len(heights) < 2:
        return first

    @cache
    def layout_at(height: int) -> PictureLayout:
        return plan(options._replace(size=(width, height)))

    largest = layout_at(heights[-1]).points
    return layout_at(heights[bisect_left(heights[:-1], True, key=lambda height: layout_at(height).points >= largest)])
