"""`tbdesk plot`"""

import argparse
import re
from collections.abc import Callable, Sequence
from functools import partial

from tbdesk.analysis.smoothing import MAX_WEIGHT
from tbdesk.cli import reading
from tbdesk.cli.console import Failure, Progress
from tbdesk.cli.qt import explaining_missing_qt
from tbdesk.figures import picture
from tbdesk.figures.figure import Figure
from tbdesk.figures.jobs import finish
from tbdesk.figures.scalars import scalar_figure, sections, tags_of
from tbdesk.model.problem import reason
from tbdesk.tables.files import suffix_of
from tbdesk.workspace.charts import ChartView, ScalarOptions, XAxis
from tbdesk.workspace.selection import ShownRun


def run(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if suffix_of(options.output) not in picture.SUFFIXES:
        parser.error(f"the output must end in {', '.join(picture.SUFFIXES)}")
    with explaining_missing_qt():
        from tbdesk.ui.charts.saving import SavedChart, save_picture, start_without_display

    snapshot = reading.load(options.paths)
    runs = [run for run in snapshot.runs if re.search(options.runs or "", run.name)]
    matching = [tag for tag in tags_of(runs) if re.search(options.tags or "", tag)]
    if not (tags := [tag for _, members in sections(matching) for tag in members]):
        raise reading.no_scalars(snapshot)
    shown = [
        ShownRun(run, slot) for slot, run in enumerate(run for run in runs if not run.scalar_tags.isdisjoint(tags))
    ]
    chosen = ScalarOptions(
        options.smoothing, XAxis(options.x), options.log_x, options.log_y, options.clip_outliers, options.abandoned
    )
    charts = [SavedChart(partial(_figure, tag, shown, chosen), ChartView()) for tag in tags]
    try:
        start_without_display()
        with Progress("Drawing") as progress:
            save_picture(
                charts, picture.Options(options.size, options.dpi, options.dark), options.output, progress.show
            )
    except picture.TooLarge as error:
        raise Failure(error) from None
    except OSError as error:
        raise Failure(f"{options.output} could not be written: {reason(error)}") from None
    return reading.exit_status(snapshot, options.strict)


def _figure(tag: str, shown: list[ShownRun], options: ScalarOptions) -> Figure:
    return finish(scalar_figure(tag, shown, options))


def _parser() -> argparse.ArgumentParser:
    parser = reading.parser_for("plot", "Save a panel's charts as one picture, as the window would.")
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help=", ".join(picture.SUFFIXES))
    add("--panel", choices=["scalars"], type=str.lower, help="by default, the one that fits the logs")
    reading.add_filters(parser)
    weight = _within(float, 0, MAX_WEIGHT)
    add("--smoothing", type=weight, default=ScalarOptions().smoothing, metavar="W", help="default: %(default)s")
    add("--x", choices=[axis.value for axis in XAxis], type=str.lower, default="step", help="default: step")
    add("--log-x", action="store_true", help="a logarithmic x axis")
    add("--log-y", action="store_true", help="a logarithmic y axis")
    add("--clip-outliers", action="store_true", help="fit y to the middle 90%% of the values, and mark the rest")
    add("--abandoned", action="store_true", help="draw what restarts superseded, as faint lines")
    add("--size", type=_size, metavar="WxH", help="of the whole picture, in pixels")
    add("--dpi", type=_within(int, *picture.DPI_RANGE), metavar="N", help="pixels to the inch")
    add("--dark", action="store_true", help="on a dark background instead of white")
    return parser


def _within(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {text}")
        return value

    return number


def _size(text: str) -> tuple[int, int]:
    low, high = picture.SIDE_RANGE
    match = re.fullmatch(r"([0-9]{1,9})[xX×]([0-9]{1,9})", text)
    if not match or not all(low <= int(side) <= high for side in match.groups()):
        raise argparse.ArgumentTypeError(f"must be like 1600x900, each side from {low} to {high}")
    return int(match[1]), int(match[2])
