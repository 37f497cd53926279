"""Formulas and conditions on a cluster. The workers compute them, in a round of their own."""

from collections.abc import Collection, Sequence
from functools import partial

from tbdesk.cluster import tasks
from tbdesk.cluster.export import ClusterExport
from tbdesk.cluster.outlines import with_formula_outlines
from tbdesk.expressions.formulas import ParsedFormulas
from tbdesk.expressions.syntax import BadExpression, Summary
from tbdesk.model.run import Run
from tbdesk.runs.derived.requests import InputsByRun, RunComputer, SummariesByRun
from tbdesk.runs.table import AGE, SPEED, STATUS, TIME_LEFT

_NEEDING_POINTS = (STATUS, AGE, SPEED, TIME_LEFT)


class ClusterComputer(RunComputer):
    """Takes and returns outlines. Raises ClusterError."""

    def __init__(self, export: ClusterExport) -> None:
        self._export = export

    def check_column(self, name: str) -> None:
        if name.lower() in _NEEDING_POINTS:
            raise BadExpression(f"“{name}” cannot be used with --scheduler")

    def with_formulas(self, runs: Sequence[Run], parsed: ParsedFormulas, inputs: InputsByRun) -> list[Run]:
        found = self._export.for_each_run(runs, inputs, partial(tasks.outline_formulas, parsed))
        return [with_formula_outlines(run, *found[run.key]) for run in runs]

    def summaries(self, runs: Sequence[Run], nodes: Collection[Summary], inputs: InputsByRun) -> SummariesByRun:
        return self._export.for_each_run(runs, inputs, partial(tasks.summarise, nodes))
