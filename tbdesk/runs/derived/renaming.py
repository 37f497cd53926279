"""Changes a formula, and keeps what refers to it by name."""

from collections.abc import Collection
from dataclasses import replace

from tbdesk.expressions.parsing import expression_from
from tbdesk.expressions.syntax import BadExpression, names_in
from tbdesk.expressions.tokens import written
from tbdesk.model.formulas import Formula
from tbdesk.workspace.runs import TableView


def with_formula(
    formulas: tuple[Formula, ...], old: Formula | None, new: Formula, known: Collection[str]
) -> tuple[Formula, ...]:
    """Adds `new`, or puts it in the place of `old`. `known` are the tags and hyperparameters."""
    if old is None or old not in formulas:
        return (*formulas, new)
    names = {*known, *(formula.name for formula in formulas)}
    return tuple(new if formula == old else _renamed_in(formula, old.name, new.name, names) for formula in formulas)


def table_with_renamed(table: TableView, old: str, new: str) -> TableView:
    metrics = {str(metric): replace(metric, tag=new) if metric.tag == old else metric for metric in table.metrics}
    return replace(table, metrics=tuple(metrics.values()), sort=str(metrics.get(table.sort, table.sort)))


def _renamed_in(formula: Formula, old: str, new: str, names: Collection[str]) -> Formula:
    text = formula.expression
    try:
        used = names_in(expression_from(text, names.__contains__)) if old != new else []
    except BadExpression:
        return formula
    for start, end in reversed([name.place for name in used if name.text == old]):
        text = text[:start] + written(new) + text[end:]
    return replace(formula, expression=text)
