"""The run table's columns, as the Hyperparameters panel needs them."""

from tbdesk.features.sweeps.model import Dimension, Sweep, Trial
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.model.metrics import Metric
from tbdesk.model.run import Run
from tbdesk.runs.results import likely_result
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import RunColumn, hparam_column, metric_column, telling_keys

_AXES_AT_FIRST, _MOST_OFFERED = 10, 100


def result_of(selection: RunSelection, options: SweepOptions) -> Metric | None:
    if chosen := options.result or next(iter(selection.table.metrics), None):
        return chosen
    return None if (tag := likely_result(selection)) is None else Metric(tag)


def _trials(selection: RunSelection, result: Metric | None) -> list[Run]:
    """Of a run and its parts, such as `validation`, those that have the result; or, if none has, the run."""
    runs, run_configs = (
        [run for run in selection.listed if selection.run_configs[run.key].hparams],
        selection.run_configs,
    )
    hparam_runs, tag = selection.hparam_runs, result.tag if result else ""
    scored = {run.key for run in runs if any(tag in one.scalar_tags for one in (run, *hparam_runs.get(run.key, ())))}
    families = {id(run_configs[key].hparams) for key in scored}
    return [
        run
        for run in runs
        if run.key in scored or not (run_configs[run.key].part or id(run_configs[run.key].hparams) in families)
    ]


def sweep_of(selection: RunSelection, options: SweepOptions) -> Sweep:
    """A run that is held back only because there are so many counts as ticked."""
    result = result_of(selection, options)
    runs = _trials(selection, result)
    varying, lacking = telling_keys(selection, runs)
    keys = (varying + lacking)[:_MOST_OFFERED]

    def dimension(column: RunColumn) -> Dimension:
        return Dimension(column.id, column.title, list(map(column.read, runs)), column.id in options.flipped)

    hparams = [dimension(hparam_column(selection, key)) for key in keys]
    chosen = [*(metric for metric in selection.table.metrics if metric != result), *filter(None, [result])]
    metrics = [dimension(metric_column(selection, metric)) for metric in chosen]
    usual = {one.id for one in (*hparams[: min(len(varying or lacking), _AXES_AT_FIRST)], *metrics)}
    offered = hparams + metrics
    richest = max(
        hparams,
        key=lambda one: len(set(map(str, one.values[:: 1 + len(runs) // 150]))) * ("seed" not in one.title),
        default=None,
    )
    return Sweep(
        [
            Trial(run.key, selection.line_key(run.key), selection.label(run), selection.ticked.get(run.key, True))
            for run in runs
        ],
        offered,
        [one for one in offered if options.shown.get(one.id, one.id in usual)],
        next((one for one in offered if one.id == options.x), richest),
        metrics[-1] if metrics else None,
    )
