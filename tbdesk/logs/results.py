"""`Logs.table` and `Logs.importance`"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tbdesk.logs.loaded import LoadedLogs

if TYPE_CHECKING:
    import pandas as pd


class ResultMethods(LoadedLogs):
    def table(self, result: str | Iterable[str] | None = None, **options: Any) -> pd.DataFrame:
        """The CSV of `tbdesk table`: `group`, `facet`, `result`, `mean`, `std` and `count`.

        The flags for groups, facets, runs, formulas and conditions are arguments, as in `plot`. For example:

            logs.table(["last(val/acc)", "min(val/loss)"], group_by_hparam="algo", facet_by="env")
        """
        from tbdesk.console.messages import CommandError, collecting_warnings
        from tbdesk.features.sweeps.frames import table_frame
        from tbdesk.features.sweeps.table.request import TableRequest, add_table_flags
        from tbdesk.logs.keywords import KeywordParser

        parser = KeywordParser("table")
        add_table_flags(parser)
        request = TableRequest(parser, parser.parse_args(parser.words_for({"result": result, **options})))
        with collecting_warnings() as warnings:
            try:
                table = request.table(self._session, self._snapshot, self._request.workspace)
            except CommandError as error:
                parser.error(str(error))
        parser.warn_caller(warnings)
        return table_frame(table)

    def importance(self, result: str | None = None, **options: Any) -> pd.DataFrame:
        """Which hyperparameter mattered for a result such as "max(val/acc)": `hparam` and `importance`, largest first.

        An importance is a share of the result's variance. `attrs["effects"]` has the direction of each effect. With too
        few runs there is a warning and no row. The options are `best` ("low" or "high"), `runs`, `where` and `formula`.
        With `facet_by` or `facet_by_name`, a run is compared only with those of its own facet.
        """
        from tbdesk.console.formulas import check_formula_flags
        from tbdesk.console.grouping import add_facet_flags, faceting_from
        from tbdesk.console.messages import CommandError, collecting_warnings
        from tbdesk.features.sweeps.flags import add_best_flag, add_run_flags, selection_from, stored_options
        from tbdesk.features.sweeps.frames import importance_frame
        from tbdesk.features.sweeps.importance.request import check_faceting, options_with_flags, ranking_for
        from tbdesk.logs.keywords import KeywordParser
        from tbdesk.workspace.runs import Grouping

        parser, workspace = KeywordParser("importance"), self._request.workspace
        parser.add_argument("--result", metavar="RESULT")
        add_best_flag(parser)
        add_run_flags(parser)
        add_facet_flags(parser)
        flags = parser.parse_args(parser.words_for({"result": result, **options}))
        check_formula_flags(parser, flags)
        with collecting_warnings() as warnings:
            try:
                selection = selection_from(
                    flags, self._session, self._snapshot, workspace, Grouping(facets=faceting_from(flags))
                )
                check_faceting(selection)
                ranking = ranking_for(selection, options_with_flags(selection, stored_options(workspace), flags))
            except CommandError as error:
                parser.error(str(error))
        if ranking is None:
            parser.error("found no run with hyperparameters and scalars")
        parser.warn_caller([*warnings, *ranking.warnings])
        return importance_frame(ranking)
