"""The ranking for a selection of runs, outside the window."""

from dataclasses import replace

from tbdesk.features.sweeps.analysis import result_of, sweep_of
from tbdesk.features.sweeps.goals import Goal, goal_of
from tbdesk.features.sweeps.importance.ranking import Ranking, ranking_of
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.features.sweeps.result_names import result_from
from tbdesk.runs.selection import RunSelection


def requested_ranking(
    selection: RunSelection, options: SweepOptions, result: str | None = None, best: str | None = None
) -> Ranking:
    """`result` and `best` take the place of those in `options`. Raises ValueError."""
    if best not in (None, *Goal):
        raise ValueError(f"`best` must be 'low' or 'high', not {best!r}")
    metric = result_of(selection, options) if result is None else result_from(result, selection.catalog.tags)
    if metric is None:
        raise ValueError("these logs have no scalars")
    sweep = sweep_of(selection, replace(options, result=metric))
    if not sweep.trials:
        raise ValueError("found no run with hyperparameters")
    return ranking_of(sweep, Goal(best) if best else goal_of(metric, options.goals))
