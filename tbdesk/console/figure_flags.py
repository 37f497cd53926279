"""The flags of `plot` for axis limits and reference lines, which apply to the charts of any panel."""

import argparse
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import parse_position
from tbdesk.charts.scale import is_resolvable
from tbdesk.console.messages import warn
from tbdesk.model.annotations import ReferenceLine, check_annotation_count
from tbdesk.model.math_text import math_problem
from tbdesk.model.text import printable
from tbdesk.workspace.charts import ChartView, Limits


def add_figure_flags(parser: argparse.ArgumentParser) -> None:
    # Before Python 3.14, argparse takes a value such as -1:1 or -1e3 for an unknown flag.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    add = parser.add_argument_group("limits and reference lines").add_argument
    for name in ("x", "y"):
        help_text = f"the range of the {name} axis, such as 0:500k; an end that is left out follows the data"
        add(f"--{name}-limits", type=_limits, metavar="LOW:HIGH", help=help_text)
    add(
        "--hline",
        type=partial(_reference, "y"),
        action="append",
        metavar="Y[=TEXT]",
        help="draw a horizontal line at Y",
    )
    add("--vline", type=partial(_reference, "x"), action="append", metavar="X[=TEXT]", help="draw a vertical line at X")


def check_figure_flags(parser: argparse.ArgumentParser, flags: argparse.Namespace) -> None:
    for name, lines, limits, is_log in (
        ("x", flags.vline, flags.x_limits, flags.log_x),
        ("y", flags.hline, flags.y_limits, flags.log_y),
    ):
        values = [*(line.value for line in lines or ()), *(end for end in limits or () if end is not None)]
        if is_log and min(values, default=1) <= 0:
            parser.error(f"with --log-{name}, limits and reference lines must be above 0, not at {min(values):g}")
    try:
        check_annotation_count(len(_references(flags)), "reference lines")
    except ValueError as error:
        parser.error(str(error))
    for text in (flags.title, flags.x_label, flags.y_label, *(line.label for line in _references(flags))):
        warn_of_math(text or "")


def warn_of_math(typed: str) -> None:
    if problem := math_problem(typed):
        warn(f"{quoted(typed)} is shown as it was typed: {problem}")


def quoted(typed: str) -> str:
    return f"'{printable(typed if len(typed) <= 60 else typed[:60] + '…')}'"


def with_figure_flags(view: ChartView, flags: argparse.Namespace) -> ChartView:
    """Reference lines from flags take the place of a workspace's."""
    if flags.x_limits is not None:
        view = replace(view, x=flags.x_limits)
    if flags.y_limits is not None:
        view = replace(view, y=flags.y_limits, typed=flags.y_limits.is_set)
    return replace(view, references=_references(flags) or view.references)


def parse_number(text: str) -> float:
    """Reads a number as any axis would show it. Raises ArgumentTypeError."""
    for unit in (Unit.NUMBER, Unit.DURATION, Unit.BYTES):
        with suppress(ValueError):
            return parse_position(text, unit)
    raise argparse.ArgumentTypeError(f"{quoted(text)} is not a number such as 0.5, 3e-4, 500k, 90min or 2GiB")


def _references(flags: argparse.Namespace) -> tuple[ReferenceLine, ...]:
    return (*(flags.hline or ()), *(flags.vline or ()))


def _reference(axis: Literal["x", "y"], text: str) -> ReferenceLine:
    number, _, label = text.partition("=")
    return ReferenceLine(axis, parse_number(number), label.strip())


def _limits(text: str) -> Limits:
    ends = text.split(":")
    if len(ends) != 2:
        raise argparse.ArgumentTypeError(f"{quoted(text)} must be LOW:HIGH, such as 0:500k, or 0: for only one end")
    low, high = (parse_number(end) if end.strip() else None for end in ends)
    if low is not None and high is not None and not is_resolvable(low, high):
        raise argparse.ArgumentTypeError(f"in {quoted(text)}, the first limit must be below the second")
    return Limits(low, high)
