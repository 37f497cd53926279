"""`--formula` and `--where`, for `export` and `plot`. The modules that compute are imported only if they are needed."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tbdesk.console.messages import CommandError, warn
from tbdesk.expressions.parsing import condition_from
from tbdesk.expressions.syntax import BadExpression
from tbdesk.model.formulas import Formula, runs_without
from tbdesk.model.patterns import ExactNames, safe_pattern
from tbdesk.model.snapshot import Snapshot

if TYPE_CHECKING:
    from tbdesk.runs.derived.requests import RunComputer


def add_formula_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("formulas and conditions").add_argument
    help_text = "add a computed scalar, such as 'ppl = exp(val/loss)'; may be repeated"
    add("--formula", action="append", default=[], metavar="'NAME = EXPRESSION'", help=help_text)
    add(
        "--where",
        action="append",
        default=[],
        metavar="CONDITION",
        help="use only the runs that meet a condition such as 'lr < 1e-3'",
    )


def check_formula_flags(parser: argparse.ArgumentParser, flags: argparse.Namespace) -> None:
    """Refuses what is wrong whatever the logs hold, before they are read."""
    if not (flags.formula or flags.where):
        return
    from tbdesk.runs.derived.requests import given_formulas, with_text

    try:
        flags.formula = given_formulas(flags.formula)
    except BadExpression as error:
        parser.error(f"--formula: {error}")
    for condition in flags.where:
        try:
            condition_from(condition, lambda word: False)
        except BadExpression as error:
            parser.error(f"--where: {with_text(error, condition)}")


def apply_formula_flags(
    snapshot: Snapshot, flags: argparse.Namespace, stored: Sequence[Formula], computer: RunComputer | None = None
) -> Snapshot:
    """Returns the snapshot with the formulas as tags, and narrows `flags.runs` to the runs that meet `--where`."""
    if not (flags.formula or flags.where or stored) or not snapshot.runs:
        return snapshot
    from tbdesk.runs.derived.requests import RunComputer, runs_where, with_given_formulas, with_text

    computer = computer or RunComputer()
    try:
        snapshot = with_given_formulas(snapshot, flags.formula, stored, safe_pattern(flags.runs), computer)
    except BadExpression as error:
        raise CommandError(f"--formula: {error}") from None
    for condition in flags.where:
        try:
            flags.runs = runs_where(snapshot, condition, safe_pattern(flags.runs), computer)
        except BadExpression as error:
            raise CommandError(f"--where: {with_text(error, condition)}") from None
    if isinstance(flags.runs, ExactNames) and not flags.runs.names:
        raise CommandError("no run matches --where")
    runs = [run for run in snapshot.runs if safe_pattern(flags.runs).search(run.name)]
    for name in dict.fromkeys(formula.name for formula in (*flags.formula, *stored)):
        if safe_pattern(flags.tags).search(name) and (sentence := runs_without(name, (run.formulas for run in runs))):
            warn(f"{name} has no points for {sentence}")
    return snapshot
