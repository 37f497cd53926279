"""`tbdesk trace --ranks`"""

import json
from collections.abc import Mapping

from tbdesk.console.messages import Progress, warn
from tbdesk.features.traces.files import TraceFile
from tbdesk.features.traces.ranks.reading import possible_ranks, read_ranks
from tbdesk.features.traces.ranks.report import report_lines, runs_as_json, why_no_single_run
from tbdesk.features.traces.ranks.run import RankRun, rank_runs
from tbdesk.loading.session import Session
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import printable


def read_runs_and_warn(
    session: Session, snapshot: Snapshot, files: Mapping[str, TraceFile]
) -> tuple[dict[str, RankRun], Snapshot]:
    """Prints the problems and notes of the traces to standard error. The new snapshot lists them too."""
    with Progress("Reading") as progress:
        runs = rank_runs(read_ranks(session, files, progress.show))
    after = session.finish()
    printed = {*snapshot.problems, *snapshot.notes}
    for problem in after.problems:
        if problem not in printed:
            warn(str(problem))
    for note in after.notes:
        if note not in printed:
            warn(f"note: {note}")
    return runs, after


def print_ranks(session: Session, snapshot: Snapshot, as_json: bool, is_strict: bool) -> int:
    """Returns the exit status."""
    runs, snapshot = read_runs_and_warn(session, snapshot, possible_ranks(snapshot))
    if len(runs) != 1:
        warn(f"note: {why_no_single_run(runs)}")
    if as_json:
        print(json.dumps(runs_as_json(runs), allow_nan=False))
    elif runs:
        print("\n\n".join("\n".join(map(printable, report_lines(name, run))) for name, run in runs.items()))
    return 1 if is_strict and snapshot.problems else 0
