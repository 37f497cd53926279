"""The methods of `Logs` for scalars and hyperparameters."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tbdesk.logs.loaded import LoadedLogs, as_tuple
from tbdesk.model.patterns import (
    safe_pattern,
)
from tbdesk.runs.scalar_table import ScalarTable

if TYPE_CHECKING:
    import pandas as pd


class ScalarMethods(LoadedLogs):
    def scalars(
        self,
        *,
        runs: str | re.Pattern[str] | None = None,
        tags: str | re.Pattern[str] | None = None,
        wide: bool = False,
        all_points: bool = False,
        formulas: str | Iterable[str] = (),
        where: str | None = None,
    ) -> pd.DataFrame:
        """The table that `tbdesk export` writes. `runs` and `tags` are regular expressions to search names for.

        Each formula, such as "ppl = exp(val/loss)", adds a tag. `where` is a condition on runs, such as "lr < 1e-3".
        """
        from tbdesk.runs.derived.requests import RunComputer, given_formulas, runs_where, with_given_formulas
        from tbdesk.runs.frames import long_frame, wide_frame

        wanted = safe_pattern(runs)
        given, stored = given_formulas(as_tuple(formulas)), self._view.runs.formulas
        snapshot = with_given_formulas(self._snapshot, given, stored, wanted, RunComputer())
        if where is not None:
            wanted = runs_where(snapshot, where, wanted, RunComputer())
        table = ScalarTable(snapshot.runs, wanted, tags, all_points)
        return wide_frame(table) if wide else long_frame(table)

    def hparams(self) -> pd.DataFrame:
        """A row for each run that has hyperparameters, indexed by run."""
        from tbdesk.runs.frames import hparams_frame

        return hparams_frame(self._snapshot.runs)
