"""The ranking that `plot` and `Logs.importance` ask for."""

import argparse
from dataclasses import replace

from tbdesk.console.grouping import report_on_facets
from tbdesk.features.sweeps.analysis import result_of, sweep_of
from tbdesk.features.sweeps.flags import checked_result, chosen_goals
from tbdesk.features.sweeps.importance.ranking import Ranking, ranking_of
from tbdesk.features.sweeps.model import Sweep
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.runs.goals import goal_of
from tbdesk.runs.selection import RunSelection


def options_with_flags(selection: RunSelection, options: SweepOptions, flags: argparse.Namespace) -> SweepOptions:
    """Applies `--result` and `--best`. Raises CommandError."""
    tags = selection.catalog.tags
    result = result_of(selection, options) if flags.result is None else checked_result(flags.result, tags)
    goals = chosen_goals(flags.best, [result] if result else [], tags)
    return replace(options, result=result, goals=options.goals | goals)


def ranking_for(selection: RunSelection, options: SweepOptions, sweep: Sweep | None = None) -> Ranking | None:
    """Returns None if there is no result, or no run with hyperparameters. Pass `sweep` if it is already made."""
    result = result_of(selection, options)
    sweep = sweep or sweep_of(selection, options)
    return ranking_of(sweep, goal_of(result, options.goals)) if result and sweep.trials else None


def check_faceting(selection: RunSelection) -> None:
    """Raises CommandError if the runs cannot be split, and warns of those that belong to no facet."""
    if selection.facets:
        runs = [shown.run for shown in selection.shown]
        report_on_facets(runs, selection.faceting, selection.facets, selection.run_configs)
