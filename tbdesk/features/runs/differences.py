"""What differs between a few runs. This reads files, so the GUI thread must not call it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tbdesk.model.metrics import Metric
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import reason
from tbdesk.model.run import Run, tags_of
from tbdesk.model.run_configs import value_as_text
from tbdesk.model.text import counted, natural_key
from tbdesk.runs.parting import CurveParting, parting_of
from tbdesk.runs.positions import by_step
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import hparam_column, metric_column

MAX_COMPARED_RUNS = 50


class DifferingRow(NamedTuple):
    name: str
    values: list[Any]
    """One for each run. None means that the run has no value."""
    tag: str = ""
    """Empty for a hyperparameter."""
    curves: CurveParting | None = None
    """None unless at least two of the runs have the tag."""


class RunDifferences(NamedTuple):
    labels: list[str]
    hparams: list[DifferingRow]
    results: list[DifferingRow]
    """The curves that part first come first."""
    equal_hparams: int
    equal_tags: int
    failure: str = ""

    def sentences(self) -> tuple[str, str]:
        """Returns a headline and its evidence."""
        curves = [(row.tag, row.curves) for row in self.results if row.curves]
        partings = [(found.parting, tag) for tag, found in curves if found.parting is not None]
        firsts = [(found.first_difference, tag) for tag, found in curves if found.first_difference is not None]
        if partings:
            # A learning rate parts at once if it was set otherwise, which says little.
            step, tag = min(partings, key=lambda parting: ("loss" not in parting[1].lower(), parting[0]))
            headline = f"The curves of {tag} move apart at step {step:,}."
        elif firsts:
            headline = "The curves differ, but never for long by more than their noise."
        elif self.equal_tags or any(found.shares_steps for _, found in curves):
            headline = "The curves are the same at all the steps that the runs share."
        else:
            headline = "The runs have no curve at the same steps."
        tag_count = len({row.tag for row in self.results})
        evidence = f"{tag_count:,} of {counted(tag_count + self.equal_tags, 'scalar')} differ."
        if hparam_count := len(self.hparams) + self.equal_hparams:
            evidence = f"{len(self.hparams):,} of {counted(hparam_count, 'hyperparameter')} and {evidence}"
        if firsts:
            step, tag = min(firsts)
            evidence += f" The first values that differ at all are those of {tag} at step {step:,}."
        return headline, evidence


def differences_of(selection: RunSelection, runs: Sequence[Run]) -> Pausable[RunDifferences]:
    """A scalar's results are its last value, and any columns that the run table has for it."""
    keys = sorted(set().union(*(selection.run_configs[run.key].hparams for run in runs)), key=natural_key)
    rows = (DifferingRow(key, list(map(hparam_column(selection, key).read, runs))) for key in keys)
    hparams = [row for row in rows if _differ(row.values)]
    parts = [[run, *selection.hparam_runs.get(run.key, ())] for run in runs]
    results: list[DifferingRow] = []
    equal_tags, failure = 0, ""
    for tag in sorted(tags_of(part for run_parts in parts for part in run_parts), key=natural_key):
        having = [next((part for part in run_parts if tag in part.scalar_tags), None) for run_parts in parts]
        curves = None
        try:
            if len(lines := [by_step(run, tag) for run in having if run]) > 1:
                curves = yield from parting_of(lines)
        except OSError as error:
            failure = f"The curves of {tag} were not compared: {reason(error)}"
        count = len(results)
        for metric in dict.fromkeys([Metric(tag), *(one for one in selection.table.metrics if one.tag == tag)]):
            values = list(map(metric_column(selection, metric).read, runs))
            if _differ(values) or (metric == Metric(tag) and curves and curves.first_difference is not None):
                results.append(DifferingRow(str(metric), values, tag, curves))
        if len(results) == count:
            equal_tags += 1
        yield
    results.sort(key=_parting_rank)
    labels = list(map(selection.label, runs))
    return RunDifferences(labels, hparams, results, len(keys) - len(hparams), equal_tags, failure)


def _differ(values: Sequence[Any]) -> bool:
    return len({None if value is None else value_as_text(value) for value in values}) > 1


def _parting_rank(row: DifferingRow) -> float:
    return float("inf") if row.curves is None or row.curves.parting is None else row.curves.parting
