"""The run table's columns, as the Hyperparameters panel needs them."""

import re
from itertools import islice

from tbdesk.analysis.metrics import is_placeholder
from tbdesk.model.metrics import Metric
from tbdesk.model.run import Run, tags_of
from tbdesk.model.sweep import Dimension, Sweep, Trial
from tbdesk.model.text import natural_key
from tbdesk.tables.runs import RunColumn, hparam_column, metric_column, telling_keys
from tbdesk.workspace.selection import RunSelection
from tbdesk.workspace.sweeps import SweepOptions

_AXES_AT_FIRST, _MOST_OFFERED, _MOST_WEIGHED = 10, 100, 10
_LIKELY = [re.compile(text, re.IGNORECASE) for text in ("^hp", "^(val|eval|test).*(acc|loss)", "acc|loss|reward")]


def likely_result(selection: RunSelection) -> str | None:
    """The tag that a search was probably judged by. One that only a few runs have is passed over."""
    runs, tags = selection.everything, sorted(tags_of(selection.everything), key=natural_key)
    tags = [tag for tag in tags if tag != "hp_metric" or not all(is_placeholder(run, tag) for run in runs)]
    likely = [tag for pattern in _LIKELY for tag in islice(filter(pattern.search, tags), _MOST_WEIGHED)] or tags[:1]
    trials = [run for run in runs if selection.run_configs[run.key].hparams] or runs
    counts = {tag: sum(tag in run.scalar_tags for run in trials) for tag in likely}
    return next((tag for tag in likely if 4 * counts[tag] >= max(counts.values())), None)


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
