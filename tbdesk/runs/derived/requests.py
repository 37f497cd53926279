"""Applies the formulas and the condition that a command or a Python call was given."""

from collections.abc import Collection, Mapping, Sequence

from tbdesk.expressions.conditions import Read, parse_condition
from tbdesk.expressions.formulas import ParsedFormulas, formula_from, parse_formulas
from tbdesk.expressions.syntax import BadExpression, Name, Summary
from tbdesk.model.formulas import Formula
from tbdesk.model.metrics import Metric
from tbdesk.model.patterns import ExactNames, SafePattern
from tbdesk.model.run import Run, tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.derived.checking import mistakes_in
from tbdesk.runs.derived.formulas import FormulaInputs, formula_inputs, known_names, with_formulas, with_runs
from tbdesk.runs.derived.summaries import summary_value
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import check_names, column_reader
from tbdesk.workspace.runs import RunsView

InputsByRun = Mapping[str, FormulaInputs]
SummariesByRun = dict[str, dict[Summary, float | None]]


class RunComputer:
    """Does all that needs the points of runs. On a cluster, a subclass has the workers do it."""

    def check_column(self, name: str) -> None:
        """Raises BadExpression if a condition cannot use this built-in column of the run table."""

    def with_formulas(self, runs: Sequence[Run], parsed: ParsedFormulas, inputs: InputsByRun) -> list[Run]:
        return [with_formulas(run, parsed, inputs[run.key])[0] for run in runs]

    def summaries(self, runs: Sequence[Run], nodes: Collection[Summary], inputs: InputsByRun) -> SummariesByRun:
        return {run.key: {node: summary_value(run, inputs[run.key].hparams, node) for node in nodes} for run in runs}


def given_formulas(texts: Sequence[str]) -> list[Formula]:
    """Raises BadExpression for the mistakes that show without the logs."""
    formulas = list(map(formula_from, texts))
    _refuse(formulas, parse_formulas(formulas, ()).errors)
    return formulas


def with_given_formulas(
    snapshot: Snapshot, given: Sequence[Formula], stored: Sequence[Formula], wanted: SafePattern, computer: RunComputer
) -> Snapshot:
    """Adds formulas to the `wanted` runs. Raises BadExpression for those that were given, and OSError.

    A formula that is `stored` in a workspace may be meant for other logs, so its mistakes only leave it without lines.
    """
    names = {formula.name for formula in given}
    formulas = [*given, *(formula for formula in stored if formula.name not in names)]
    if not formulas:
        return snapshot
    runs = snapshot.runs
    known = known_names(runs)
    _refuse(given, mistakes_in(formulas, tags_of(runs), known))
    chosen = [run for run in runs if wanted.search(run.name)]
    extended = computer.with_formulas(chosen, parse_formulas(formulas, known), formula_inputs(runs))
    return with_runs(snapshot, {run.key: run for run in extended}, [object() for _ in snapshot.sources])


def runs_where(snapshot: Snapshot, condition: str, wanted: SafePattern, computer: RunComputer) -> SafePattern:
    """Narrows `wanted` to the runs that the run filter would list. Raises BadExpression and OSError."""
    selection = RunSelection()
    selection.restore(RunsView(aliases={run.key: run.name for run in snapshot.runs}))  # `name` is the full name.
    selection.update(snapshot)
    nodes: set[Summary] = set()
    values: SummariesByRun = {}

    def family(run: Run) -> list[Run]:
        return [run, *selection.hparam_runs.get(run.key, ())]

    def summarise(node: Summary) -> Read:
        check_names(selection, node)
        nodes.add(node)

        def read(run: Run) -> float | None:
            found = (values.get(member.key, {}).get(node) for member in family(run))
            return next((value for value in found if value is not None), None)

        return read

    def lookup(column: str | Metric) -> Read:
        metric = Metric(column) if isinstance(column, str) else column
        if column in selection.catalog.hparam_keys:
            return column_reader(selection, column)
        if metric.tag not in selection.catalog.tags:
            computer.check_column(metric.tag)
            return column_reader(selection, column)
        return summarise(Summary(Name(metric.tag, is_quoted=True), metric.statistic, metric.number))

    test = parse_condition(condition, lookup, summarise)
    candidates = [run for run in selection.runs if any(wanted.search(member.name) for member in family(run))]
    if nodes:
        members = [member for run in candidates for member in family(run)]
        values.update(computer.summaries(members, nodes, formula_inputs(snapshot.runs)))
    return ExactNames(
        member.name for run in filter(test, candidates) for member in family(run) if wanted.search(member.name)
    )


def _refuse(formulas: Sequence[Formula], mistakes: Mapping[str, BadExpression]) -> None:
    """Raises the first mistake. Those that only follow from a mistake in another formula come last."""
    wrong = {formula.name: formula for formula in formulas if formula.name in mistakes}
    for name in mistakes:
        if name in wrong:
            raise with_text(mistakes[name], wrong[name].expression, f"{name} = ")


def with_text(mistake: BadExpression, text: str, prefix: str = "") -> BadExpression:
    """Adds the place of a mistake to its message, for those who see no editor."""
    whole = prefix + text
    shown = whole if len(whole) <= 100 else whole[:100] + "…"
    place = f", at character {len(prefix) + mistake.place[0] + 1}" if mistake.place else ""
    return BadExpression(f"in “{shown}”{place}: {mistake}")
