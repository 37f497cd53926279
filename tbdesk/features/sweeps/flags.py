"""The flags that choose results and runs, for `plot`, `table` and the methods of `Logs`."""

import argparse
from collections.abc import Collection, Sequence
from dataclasses import replace

from tbdesk.console import reading
from tbdesk.console.formulas import add_formula_flags, apply_formula_flags
from tbdesk.console.grouping import groups_for
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest, selection_for
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.features.sweeps.result_names import result_from
from tbdesk.loading.session import Session
from tbdesk.model.metrics import Metric
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.goals import Goal
from tbdesk.runs.selection import RunSelection
from tbdesk.workspace.runs import Grouping
from tbdesk.workspace.view import View, Workspace


def add_best_flag(section: argparse._ActionsContainer) -> None:
    help_text = "which value is best, for one result or for all; by default, it is guessed from the tag"
    section.add_argument(
        "--best", action="append", default=[], type=goal_choice, metavar="[RESULT=]low|high", help=help_text
    )


def goal_choice(text: str) -> tuple[str, Goal]:
    """Returns the result, which is "" for all results, and its goal."""
    result, _, word = text.rpartition("=")
    try:
        return result.strip(), Goal(word.strip().lower())
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be low or high, or like val/score=low, not {text!r}") from None


def checked_result(text: str, tags: Collection[str], flag: str = "--result") -> Metric:
    try:
        return result_from(text, tags)
    except ValueError as error:
        raise CommandError(f"{flag}: {error}") from None


def chosen_goals(
    choices: Sequence[tuple[str, Goal]], results: Sequence[Metric], tags: Collection[str]
) -> dict[str, Goal]:
    """Returns the goals by tag. A choice for one result overrides that for all."""
    general = {result.tag: goal for text, goal in choices if not text for result in results}
    return general | {checked_result(text, tags, "--best").tag: goal for text, goal in choices if text}


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=reading.pattern, metavar="REGEX", help="only runs whose name contains a match")
    parser.set_defaults(tags=None)
    add_formula_flags(parser)


def selection_from(
    flags: argparse.Namespace, session: Session, snapshot: Snapshot, workspace: Workspace | None, grouping: Grouping
) -> RunSelection:
    """Applies the flags of `add_run_flags`, and `grouping`. They take precedence over the workspace."""
    view = workspace.view if workspace else View()
    snapshot = apply_formula_flags(snapshot, flags, view.runs.formulas)
    if grouping:
        groups_for(snapshot.runs, grouping, flags.runs)  # Refuses an unknown hyperparameter, and warns.
    else:
        grouping = replace(view.runs.grouping, facets=grouping.facets or view.runs.grouping.facets)
    view = replace(view, runs=replace(view.runs, formulas=(), grouping=grouping))
    selection = selection_for(PlotRequest(session, snapshot, flags, None, Grouping(), view, workspace is not None))
    if flags.runs and not any(selection.ticked.values()):
        raise CommandError("no run matches --runs; `tbdesk info` lists the names")
    return selection


def stored_options(workspace: Workspace | None) -> SweepOptions:
    return workspace.view.option("hyperparameters", SweepOptions) if workspace else SweepOptions()
