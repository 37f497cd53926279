"""Draws the panel Before and after for `tbdesk plot`."""

from functools import partial
from typing import TYPE_CHECKING

from tbdesk.console.messages import CommandError, warn
from tbdesk.console.plotting import PlotRequest, board_picture
from tbdesk.features.traces.comparison.charts import comparison_board
from tbdesk.features.traces.comparison.command import compare_and_warn
from tbdesk.features.traces.comparison.reading import read_side
from tbdesk.features.traces.comparison.sides import chosen_sides, sides_in
from tbdesk.features.traces.console_reading import read_and_warn
from tbdesk.features.traces.files import traces_in

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


def comparison_picture(request: PlotRequest) -> "PictureContents":
    files = {name: file for name, file in traces_in(request.snapshot).items() if request.matches_runs(name)}
    sides = sides_in(files)
    names = chosen_sides(sides, request.panel_view.choices.get("sides", ()))
    if names is None:
        raise CommandError("a comparison needs two traces, or two folders of ranks")
    warn(f"comparing {names[1]} with {names[0]}")
    before, after = (read_side(sides[name], partial(read_and_warn, request.session)) for name in names)
    return board_picture(comparison_board(compare_and_warn(before, after)), request)
