"""`tbdesk jobs`"""

import argparse
import json
from collections.abc import Sequence
from typing import Any

from tbdesk.console import reading
from tbdesk.console.context import CommandContext
from tbdesk.console.messages import CommandError, warn
from tbdesk.features.jobs import report, usage_report
from tbdesk.features.jobs.analysis.accounts import Accounts, accounts_by
from tbdesk.features.jobs.analysis.policies import Policy, named
from tbdesk.features.jobs.analysis.selection import selected_rows
from tbdesk.features.jobs.flags import add_job_flags, check_selection, with_job_flags
from tbdesk.features.jobs.model import JobFolder, JobLog, SchedulerLog
from tbdesk.features.jobs.options import JobOptions
from tbdesk.model.answers import UnreadFile
from tbdesk.model.snapshot import Dataset, Snapshot
from tbdesk.model.text import natural_key


def run(arguments: Sequence[str], context: CommandContext) -> int:
    description = "Report a cluster's usage, compare scheduling policies, and summarise iteration, memory and GPU logs."
    parser = reading.parser_for("jobs", description, reads_tables=True)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--baseline", metavar="POLICY", help="the policy to compare with (default: FIFO, or the first)")
    add_job_flags(parser.add_argument)
    flags = parser.parse_intermixed_args(arguments)
    if flags.usage_by is None and (flags.per or flags.measure or flags.gpu_capacity or flags.cpu_capacity):
        parser.error("--per, --measure and the capacities need --usage-by")
    options = with_job_flags(JobOptions(), flags)
    snapshot = reading.load(context, flags.paths, flags)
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
    _print(snapshot, flags, options)
    has_data = any(folder.holds_data for folder in snapshot.of(JobFolder))
    return int(bool(snapshot.problems) and (flags.strict or not has_data))


def _print(snapshot: Snapshot, flags: argparse.Namespace, options: JobOptions) -> None:
    selected = _narrowed(snapshot, options) if options.filter or options.since or options.until else snapshot
    policies = report.compared_policies(snapshot)
    for policy in policies:
        check_selection(policy, options)
    usage = [] if flags.usage_by is None else _usage(policies, flags.usage_by, options)
    if flags.json:
        result = _as_json(selected, flags.baseline)
        if usage:
            result |= usage_report.usage_json(usage, names_logs=len(policies) > 1)
            result["longest_waits"] = usage_report.longest_waits_json(report.compared_policies(selected))
        print(json.dumps(result, allow_nan=False))
        for policy, accounts in usage:
            for note in accounts.notes:
                warn(f"note: {policy.name}: {note}")
        return
    if usage:
        paragraphs = [lines for entry in usage for lines in usage_report.usage_paragraphs(*entry)]
    else:
        paragraphs = report.report(selected, flags.baseline)
        paragraphs += filter(None, map(usage_report.longest_waits_lines, report.compared_policies(selected)))
    print("\n\n".join(map("\n".join, paragraphs)))


def _usage(policies: Sequence[Policy], column: str, options: JobOptions) -> list[tuple[Policy, Accounts]]:
    if not policies:
        raise CommandError("found no log of jobs, which --usage-by needs")
    usage, failures = [], []
    for policy in policies:
        try:
            usage.append((policy, accounts_by(policy, column, options)))
        except ValueError as error:
            failures.append(str(error))
    if not usage:
        raise CommandError(failures[0])
    for failure in failures:
        warn(f"left out {failure}")
    return usage


def _narrowed(snapshot: Snapshot, options: JobOptions) -> Snapshot:
    """Keeps only the selected jobs."""

    def narrowed(folder: Dataset) -> Dataset:
        if not isinstance(folder, JobFolder):
            return folder
        parts = [part.only(selected_rows(part, options)) if isinstance(part, JobLog) else part for part in folder.parts]
        return JobFolder(folder.key, folder.name, folder.label, parts)

    sources = (source._replace(datasets=tuple(map(narrowed, source.datasets))) for source in snapshot.sources)
    return snapshot._replace(sources=tuple(sources))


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
