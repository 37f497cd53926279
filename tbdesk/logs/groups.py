"""`Logs.groups`"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tbdesk.logs.loaded import LoadedLogs
from tbdesk.model.patterns import ExactNames
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.runs import RunsView

if TYPE_CHECKING:
    import re

    import pandas as pd


class GroupMethods(LoadedLogs):
    def groups(self, group_by: str | re.Pattern[str] | None = None, **options: Any) -> pd.DataFrame:
        """The table of `tbdesk export --group-by`: the statistics of each group, tag and step.

        The flags for groups, facets, runs, tags, formulas and conditions are arguments, as in `plot`. For example:

            logs.groups(group_by_hparam="algo", facet_by="env", centre="iqm", band="ci95", tags="return")

        If none of them groups the runs, the table has the groups and runs that the workspace shows.
        """
        from tbdesk.console import reading
        from tbdesk.console.formulas import add_formula_flags, apply_formula_flags, check_formula_flags
        from tbdesk.console.grouping import add_grouping, group_table_for, grouping_from, names_a_rule, warn_of_left_out
        from tbdesk.console.messages import CommandError, collecting_warnings
        from tbdesk.logs.keywords import KeywordParser
        from tbdesk.runs.frames import groups_frame

        parser = KeywordParser("groups")
        for add_flags in (reading.add_filters, add_formula_flags, add_grouping):
            add_flags(parser)
        flags = parser.parse_args(parser.words_for({"group_by": group_by, **options}))
        check_formula_flags(parser, flags)
        stored = self._view.runs
        given = grouping_from(parser, flags, stored.grouping)
        grouping = given or stored.grouping
        if not grouping:
            parser.error("say how to group the runs, with --group-by, --group-by-hparam or --group-seeds")
        if given.facets:
            grouping = replace(grouping, facets=given.facets)
        with collecting_warnings() as warnings:
            try:
                snapshot = apply_formula_flags(self._snapshot, flags, stored.formulas)
                if not names_a_rule(flags) and flags.runs is None:
                    flags.runs = _shown_runs(snapshot, stored)
                table = group_table_for(snapshot.runs, grouping, flags.runs, flags.tags)
            except CommandError as error:
                parser.error(str(error))
            frame = groups_frame(table)
            warn_of_left_out(table)
        parser.warn_caller(warnings)
        return frame


def _shown_runs(snapshot: Snapshot, view: RunsView) -> ExactNames:
    """The snapshot already has the view's formulas as tags. Raises ValueError."""
    from tbdesk.runs.selection import RunSelection
    from tbdesk.runs.table import listed_by_table

    selection = RunSelection(listed_by_table)
    selection.restore(replace(view, formulas=()))
    selection.update(snapshot)
    if filter_error := selection.listing.filter_error:
        raise ValueError(f"the workspace's run filter cannot be applied: {filter_error}; use `runs` instead")
    return ExactNames(shown.run.name for shown in selection.drawn)
