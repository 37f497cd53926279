"""The flags that `tbdesk table` and `Logs.table` share."""

import argparse
import math
from dataclasses import replace

from tbdesk.console.figure_flags import warn_of_math
from tbdesk.console.formulas import check_formula_flags
from tbdesk.console.grouping import add_grouping, grouping_from
from tbdesk.console.line_names import LineNames
from tbdesk.console.messages import CommandError, warn
from tbdesk.features.sweeps.flags import add_run_flags, checked_result, chosen_goals, selection_from, stored_options
from tbdesk.features.sweeps.table.building import TableError, results_of, table_of
from tbdesk.features.sweeps.table.model import ResultsTable
from tbdesk.loading.session import Session
from tbdesk.model.math_text import formatted
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted
from tbdesk.runs.facets import FacetError
from tbdesk.workspace.view import Workspace


def add_table_flags(parser: argparse.ArgumentParser) -> None:
    help_text = "a tag, for its last value, or a column of the run table such as 'max(val/acc)'; may be repeated"
    parser.add_argument("--result", action="append", default=[], metavar="RESULT", help=help_text)
    help_text = r"a row's label; math goes in dollar signs: $\alpha_t$"
    parser.add_argument("--label", action="append", metavar="NAME=TEXT", help=help_text)
    parser.add_argument("--order", action="append", metavar="NAME,NAME", help="these rows come first")
    parser.set_defaults(best=[])
    add_run_flags(parser)
    add_grouping(parser)


class TableRequest:
    """Making this object refuses the flags that are wrong whatever the logs hold."""

    def __init__(self, parser: argparse.ArgumentParser, flags: argparse.Namespace) -> None:
        check_formula_flags(parser, flags)
        if flags.end_at_shortest:
            parser.error("--end-at-shortest is for lines; to compare runs at one step, use --result 'at(TAG, STEP)'")
        self._parser, self._flags = parser, flags

    def table(self, session: Session, snapshot: Snapshot, workspace: Workspace | None) -> ResultsTable:
        """Warns of what is guessed or left out. Raises CommandError."""
        flags, options = self._flags, stored_options(workspace)
        grouping = grouping_from(self._parser, flags, workspace.view.runs.grouping if workspace else None)
        selection = selection_from(flags, session, snapshot, workspace, grouping)
        tags = selection.catalog.tags
        results = tuple(checked_result(text, tags) for text in flags.result) or results_of(selection, options)
        if results and not (flags.result or workspace):
            warn(f"the table shows {results[0]}; --result chooses another")
        goals = options.goals | chosen_goals(flags.best, results, tags)
        try:
            table = table_of(selection, replace(options, goals=goals, table=replace(options.table, results=results)))
        except (TableError, FacetError) as error:
            raise CommandError(error) from None
        for message in table.warnings:
            warn(message)
        if left_out := sum(cell.left_out for cell in table.cells.values()):
            warn(f"left out {counted(left_out, 'result that is', 'results that are')} missing or not finite")
        return with_row_flags(table, flags)


def with_row_flags(table: ResultsTable, flags: argparse.Namespace) -> ResultsTable:
    if not (flags.label or flags.order):
        return table
    by_key = {str(number): row for number, row in enumerate(table.rows)}
    names = LineNames(((key, (row.name, row.label)) for key, row in by_key.items()), "row", "table")
    for key, typed in names.assignments("--label", flags.label, "TEXT"):
        warn_of_math(typed)
        if label := formatted(typed):
            by_key[key] = by_key[key]._replace(name=label, label=label)
    places = names.places(flags.order)
    keys = sorted(by_key, key=lambda key: places.get(key, math.inf))
    new_numbers = {int(key): number for number, key in enumerate(keys)}
    cells = {(new_numbers[row], column): cell for (row, column), cell in table.cells.items()}
    return table._replace(rows=[by_key[key] for key in keys], cells=cells)
