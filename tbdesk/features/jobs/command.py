"""`tbdesk jobs`"""

import json
from collections.abc import Sequence
from typing import Any

from tbdesk.console import reading
from tbdesk.console.context import CommandContext
from tbdesk.console.messages import CommandError, warn
from tbdesk.features.jobs import report
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.model import JobFolder, JobLog, SchedulerLog
from tbdesk.model.answers import UnreadFile
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import natural_key


def run(arguments: Sequence[str], context: CommandContext) -> int:
    description = "Compare scheduling policies, and summarise iteration, memory and GPU logs."
    parser = reading.parser_for("jobs", description, reads_tables=True)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--baseline", metavar="POLICY", help="the policy to compare with (default: FIFO, or the first)")
    options = parser.parse_intermixed_args(arguments)
    snapshot = reading.load(context, options.paths, options)
    parts = [part for folder in snapshot.of(JobFolder) for part in folder.parts]
    if all(isinstance(part, UnreadFile | SchedulerLog) for part in parts):
        if snapshot.problems:
            return 1
        has_scheduler_log = any(isinstance(part, SchedulerLog) for part in parts)
        raise CommandError(
            "the scheduler’s server log has no job data to summarise"
            if has_scheduler_log
            else "found no job, iteration, memory or GPU log"
        )
    if options.json:
        print(json.dumps(_as_json(snapshot, options.baseline), allow_nan=False))
    else:
        print("\n\n".join(map("\n".join, report.report(snapshot, options.baseline))))
    has_data = any(folder.holds_data for folder in snapshot.of(JobFolder))
    return int(bool(snapshot.problems) and (options.strict or not has_data))


def _as_json(snapshot: Snapshot, baseline: str | None) -> dict[str, Any]:
    files = report.summaries(snapshot, *(kind for kinds in report.KINDS.values() for kind in kinds))
    if len(snapshot.sources) == 1 and not snapshot.sources[0].search_stats.folders:
        (part,) = snapshot.of(JobFolder)[0].parts
        if isinstance(part, JobLog) and part.is_ideal:
            warn("the log has no start times, so these statistics assume an ideal schedule with no waiting")
        return next(iter(files.values()))
    empty = {name for name, entry in files.items() if not entry["count"] and not entry.get("devices")}
    empty |= {name for name, _ in (*named(snapshot, UnreadFile), *named(snapshot, SchedulerLog))}
    return {
        "files": {name: files[name] for name in sorted(files, key=natural_key) if name not in empty},
        "no_data": sorted(empty, key=natural_key),
        **report.policies_json(snapshot, baseline),
    }
