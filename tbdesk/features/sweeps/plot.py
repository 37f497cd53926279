"""The Hyperparameters panel, for `tbdesk plot`."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.charts.board import Board
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import selection_for
from tbdesk.features.sweeps.analysis import sweep_of
from tbdesk.features.sweeps.figures import sweep_board
from tbdesk.model.metrics import Metric
from tbdesk.model.run import tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.table import HPARAM

if TYPE_CHECKING:
    pass


def hyperparameter_board(snapshot: Snapshot, options: argparse.Namespace) -> Board | None:
    selection, chosen = selection_for(snapshot, options), options.view.hyperparameters
    if options.runs:
        selection.mark("hidden", [key for key, is_ticked in selection.ticked.items() if not is_ticked], True)
    if options.result is not None:
        if options.result not in tags_of(snapshot.runs):
            raise CommandError(f"no run has the scalar {options.result!r}; `tbdesk info` lists the names")
        chosen = replace(chosen, result=Metric(options.result))
    sweep = sweep_of(selection, replace(chosen, x=HPARAM + options.x) if options.x else chosen)
    if options.x and sweep.x and sweep.x.title != options.x:
        raise CommandError(
            f"the runs do not differ in {options.x!r}, but in: {', '.join(one.title for one in sweep.offered)}"
        )
    return sweep_board(sweep, {}) if sweep.trials else None
