"""The run table's columns, as the Hyperparameters panel needs them."""

from tbdesk.features.sweeps.model import Dimension, Sweep, Trial
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.model.metrics import Metric
from tbdesk.model.pacing import paced
from tbdesk.model.run import Run
from tbdesk.runs.divergence import first_non_finite_point, has_diverged
from tbdesk.runs.facets import NO_FACET
from tbdesk.runs.results import likely_result
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.status import RunStatus, status_of
from tbdesk.runs.table import RunColumn, distinguishing_keys, hparam_column, metric_column

_MAX_DEFAULT_AXES = 10
_MAX_OFFERED = 100


def result_of(selection: RunSelection, options: SweepOptions) -> Metric | None:
    if options.result:
        return options.result
    if selection.table.metrics:
        return selection.table.metrics[0]
    tag = likely_result(selection)
    return None if tag is None else Metric(tag)


def _trials(selection: RunSelection, result: Metric | None) -> list[Run]:
    """From each run and its parts, such as `validation`, picks those with the result. If none has it, picks the run."""
    run_configs = selection.run_configs
    runs = [run for run in paced(selection.listed) if run_configs[run.key].hparams]
    tag = result.tag if result else ""

    def has_result(run: Run) -> bool:
        return any(tag in candidate.scalar_tags for candidate in (run, *selection.hparam_runs.get(run.key, ())))

    scored = {run.key for run in paced(runs) if has_result(run)}
    scored_hparams = {id(run_configs[key].hparams) for key in scored}
    return [
        run
        for run in runs
        if run.key in scored or not (run_configs[run.key].part or id(run_configs[run.key].hparams) in scored_hparams)
    ]


def _variety(dimension: Dimension) -> int:
    """Returns the number of distinct values in a sample, or 0 for a seed, which makes a poor x axis."""
    if "seed" in dimension.title:
        return 0
    sample = dimension.values[:: 1 + len(dimension.values) // 150]
    return len(set(map(str, sample)))


def sweep_of(selection: RunSelection, options: SweepOptions) -> Sweep:
    """A run that is not shown only because there are too many runs counts as ticked."""
    result = result_of(selection, options)
    runs = _trials(selection, result)
    varying, lacking = distinguishing_keys(selection, runs)
    keys = (varying + lacking)[:_MAX_OFFERED]

    def dimension(column: RunColumn) -> Dimension:
        return Dimension(column.id, column.title, list(map(column.read, paced(runs))), column.id in options.flipped)

    hparams = [dimension(hparam_column(selection, key)) for key in keys]
    chosen = [metric for metric in selection.table.metrics if metric != result]
    if result:
        chosen.append(result)
    metrics = [dimension(metric_column(selection, metric)) for metric in chosen]
    default_ids = {axis.id for axis in (*hparams[: min(len(varying or lacking), _MAX_DEFAULT_AXES)], *metrics)}
    offered = hparams + metrics
    default_x = max(hparams, key=_variety, default=None)
    return Sweep(
        [_trial(selection, run) for run in paced(runs)],
        offered,
        [axis for axis in offered if options.shown.get(axis.id, axis.id in default_ids)],
        next((axis for axis in offered if axis.id == options.x), default_x),
        metrics[-1] if metrics else None,
        len(varying) + len(lacking) - len(keys),
    )


def _trial(selection: RunSelection, run: Run) -> Trial:
    parts = run, *selection.hparam_runs.get(run.key, ())
    first = next((first_non_finite_point(part) for part in parts if part.non_finite and has_diverged(part)), None)
    is_ticked = selection.ticked.get(run.key, True)
    has_failed = first is not None or status_of(run) is RunStatus.FAILED
    divergence = str(first) if first else ""
    facet = selection.facets.get(run.key, NO_FACET).value
    return Trial(run.key, selection.line_key(run.key), selection.label(run), is_ticked, divergence, has_failed, facet)


def with_ticks(sweep: Sweep, ticked: dict[str, bool]) -> Sweep:
    trials = [trial._replace(is_ticked=ticked.get(trial.key, True)) for trial in paced(sweep.trials)]
    return sweep._replace(trials=trials)
