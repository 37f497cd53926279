"""`tbdesk trace`"""

import json
from collections.abc import Sequence
from typing import Any

from tbdesk.charts.numbers import bytes_text
from tbdesk.console import reading
from tbdesk.console.context import CommandContext
from tbdesk.console.memory_snapshots import print_snapshots
from tbdesk.console.messages import CommandError
from tbdesk.features.traces.analysis.steps import PARTS
from tbdesk.features.traces.comparison.command import print_comparison
from tbdesk.features.traces.console_reading import read_and_warn
from tbdesk.features.traces.figures.board import device_name
from tbdesk.features.traces.files import traces_in
from tbdesk.features.traces.ranks.command import print_ranks
from tbdesk.features.traces.summary import summary
from tbdesk.model.memory_snapshots import memory_snapshots_in
from tbdesk.model.text import printable

_MAX_STEPS = 30
_IDLE_CAUSES = {
    "host_us": "waiting for the host",
    "launch_us": "in launches",
    "other_us": "with work queued",
    "unknown_us": "for an unknown cause",
}


def run(arguments: Sequence[str], context: CommandContext) -> int:
    parser = reading.parser_for("trace", "Show how the step time of a profiler trace is spent.")
    parser.add_argument("--json", action="store_true", help="print JSON; several traces are keyed by their paths")
    parser.add_argument("--ranks", action="store_true", help="compare the ranks of a run, and name the straggler")
    parser.add_argument(
        "--against", action="append", metavar="BEFORE", help="show what changed since this trace or run"
    )
    options = parser.parse_intermixed_args(arguments)
    if options.against:
        return print_comparison(context, options)
    session, snapshot = reading.load_session(context, options.paths, options)
    if not (files := traces_in(snapshot)):
        if memory_snapshots := memory_snapshots_in(snapshot):
            print_snapshots(memory_snapshots, options.json, {"ranks": [], "straggler": None} if options.ranks else {})
            return 1 if snapshot.problems and options.strict else 0
        raise CommandError("found no profiler trace")
    if options.ranks:
        return print_ranks(session, snapshot, options.json, options.strict)
    summaries = {}
    has_problems = bool(snapshot.problems)
    for name, file in files.items():
        trace, problems = read_and_warn(session, file)
        if trace:
            summaries[name] = summary(trace)
        if problems:
            has_problems = True
    if not summaries:
        return 1
    if not options.json:
        reports = ("\n".join(map(printable, _report_lines(name, facts))) for name, facts in summaries.items())
        print("\n\n".join(reports))
    elif len(files) > 1:
        print(json.dumps(summaries, allow_nan=False))
    else:
        (only_summary,) = summaries.values()
        print(json.dumps(only_summary, allow_nan=False))
    return 1 if has_problems and options.strict else 0


def _report_lines(name: str, facts: dict[str, Any]) -> list[str]:
    communication = {row["name"] for row in facts["top_communication"]}
    titles = [part for part in PARTS if communication or part != "Communication"]
    lines = [
        name,
        "",
        f"{'Step (ms)':24}{'Total':>10}" + "".join(f"{part:>{max(10, len(part) + 2)}}" for part in titles),
    ]
    step_names = [f"{step['name']} {step.get('step_num', '')}"[:23] for step in facts["steps"]] or ["Whole trace"]
    for step, parts in list(zip(step_names, facts["step_parts"], strict=True))[:_MAX_STEPS]:
        cells = (
            f"{time / 1000:{max(10, len(part) + 2)}.2f}" for part, time in zip(titles, parts.values(), strict=True)
        )
        lines.append(f"{step:24}{sum(parts.values()) / 1000:10.2f}" + "".join(cells))
    if len(step_names) > _MAX_STEPS:
        lines.append(f"... and {len(step_names) - _MAX_STEPS:,} more; --json lists them all")
    for title, key, time_title, rows in (
        ("Operator", "self_us", "Self ms", facts["top_ops_self"]),
        ("Kernel", "total_us", "Total ms", [row for row in facts["top_kernels"] if row["name"] not in communication]),
        ("Communication", "total_us", "Total ms", facts["top_communication"]),
    ):
        if rows:
            lines += ["", f"{time_title:>10}{'Count':>9}  {title}"]
            lines += [f"{row[key] / 1000:10.3f}{row['count']:9,}  {row['name'][:90]}" for row in rows]
    lines.append("")
    if facts["queue_delay"]:
        lines += _idle_lines(facts["step_idle"])
    queue = facts["queue_delay"]
    if queue and queue["linked"]:
        mean, longest = queue["mean_us"], queue["max_us"]
        lines.append(f"From launch to start, kernels wait {mean:,.1f} µs on average and {longest:,.1f} µs at most.")
    for device, memory in facts["memory"].items():
        lines.append(f"Peak memory of {device_name(device)}: {bytes_text(memory['peak_bytes'], 4)}")
    return [*lines, facts["verdict"]]


def _idle_lines(steps: list[dict[str, float]]) -> list[str]:
    totals = {cause: sum(step[key] for step in steps) for key, cause in _IDLE_CAUSES.items()}
    parts = [f"{time / 1000:,.2f} ms {cause}" for cause, time in totals.items() if time]
    return [f"Idle time: {', '.join(parts)}."] if parts else []
