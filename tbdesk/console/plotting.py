"""What the features share when `tbdesk plot` draws their panels."""

import argparse
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tbdesk.console.messages import CommandError
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import RunLister
from tbdesk.workspace.charts import SWITCHES, ChartView

if TYPE_CHECKING:
    pass


def selection_for(snapshot: Snapshot, options: argparse.Namespace) -> RunSelection:
    """With no workspace, every run is shown, however many there are."""
    (selection := RunSelection(lister := RunLister())).restore(options.view.runs)
    selection.update(snapshot)
    if options.runs or not options.has_workspace:
        selection.restore(replace(selection.view(), filter="", table=replace(selection.table, best=0), ticked={}))
        keys = {
            (selection.run_configs[run.key].owner or run).key for run in snapshot.runs if _is_wanted(run.name, options)
        }
        selection.narrow(keys)
    elif lister.trouble:
        raise CommandError(f"the workspace's filter of runs cannot be applied: {lister.trouble}; --runs overrules it")
    if options.grouping:
        selection.set_grouping(options.grouping)
    return selection


def _is_wanted(name: str, options: argparse.Namespace) -> bool:
    return re.search(options.runs or "", name) is not None


def with_switches(view: ChartView, options: argparse.Namespace) -> ChartView:
    switches: dict[str, Any] = {name: True for name in SWITCHES if getattr(options, name)}
    return replace(view, **switches)
