"""The flags of a report. The window takes their defaults."""

import argparse
from collections.abc import Sequence

from tbdesk.charts.picture import MAX_GRID_COLUMNS
from tbdesk.console.pictures import number_between
from tbdesk.console.plot_command import add_chart_flags
from tbdesk.feature_spec import Feature, plotters_of


def add_report_flags(parser: argparse.ArgumentParser, features: Sequence[Feature]) -> None:
    parser.add_argument("--title", metavar="TEXT", help="default: the names of the logs")
    for name in ("x", "y"):
        parser.add_argument(f"--{name}-label", metavar="TEXT", help="use this text in charts of scalars; '' hides it")
    columns = number_between(int, 1, MAX_GRID_COLUMNS)
    parser.add_argument("--grid-columns", type=columns, metavar="N", help="the most facets that stand side by side")
    add_chart_flags(parser, plotters_of([feature for feature in features if feature.report]))


def default_flags(features: Sequence[Feature]) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    add_report_flags(parser, features)
    return parser.parse_args([])
