"""`tbdesk trace`"""

import json
from collections.abc import Sequence
from typing import Any

from tbdesk.charts.numbers import bytes_text
from tbdesk.console import reading
from tbdesk.console.context import CommandContext
from tbdesk.console.messages import CommandError, Progress, warn
from tbdesk.features.traces.analysis.steps import PARTS
from tbdesk.features.traces.figures.charts import device_name
from tbdesk.features.traces.files import TraceFile, traces_in
from tbdesk.features.traces.loading import LoadedTrace, read_trace
from tbdesk.features.traces.summary import summary
from tbdesk.loading.session import Session
from tbdesk.model.text import printable

_MOST_STEPS = 30


def read_and_warn(session: Session, file: TraceFile) -> LoadedTrace:
    """Prints the trace's problems to standard error."""
    with Progress("Reading") as progress:
        loaded = read_trace(session, file, progress.show)
    for problem in loaded.problems:
        warn(str(problem))
    return loaded


def run(arguments: Sequence[str], context: CommandContext) -> int:
    parser = reading.parser_for("trace", "Say where the step time of a profiler trace goes.")
    parser.add_argument("--json", action="store_true", help="one object; for several traces, one for each by its path")
    options = parser.parse_intermixed_args(arguments)
    session, snapshot = reading.load_session(context, options.paths, options)
    if not (files := traces_in(snapshot)):
        raise CommandError("found no profiler trace")
    found, is_sound = {}, not snapshot.problems
    for name, file in files.items():
        trace, problems = read_and_warn(session, file)
        if trace:
            found[name] = summary(trace)
        if problems:
            is_sound = False
    if found and options.json:
        print(json.dumps(found if len(files) > 1 else next(iter(found.values())), allow_nan=False))
    elif found:
        print("\n\n".join("\n".join(map(printable, _lines(name, facts))) for name, facts in found.items()))
    return 0 if found and (is_sound or not options.strict) else 1


def _lines(name: str, facts: dict[str, Any]) -> list[str]:
    lines = [name, "", f"{'Step (ms)':24}{'All':>10}" + "".join(f"{part:>{max(10, len(part) + 2)}}" for part in PARTS)]
    names = [f"{step['name']} {step.get('step_num', '')}"[:23] for step in facts["steps"]] or ["Whole trace"]
    for step, parts in list(zip(names, facts["step_parts"], strict=True))[:_MOST_STEPS]:
        cells = (f"{time / 1000:{max(10, len(part) + 2)}.2f}" for part, time in zip(PARTS, parts.values(), strict=True))
        lines.append(f"{step:24}{sum(parts.values()) / 1000:10.2f}" + "".join(cells))
    lines += [f"... and {len(names) - _MOST_STEPS:,} more; --json lists them all"] * (len(names) > _MOST_STEPS)
    for title, key, time, rows in (
        ("Operator", "self_us", "Self ms", facts["top_ops_self"]),
        ("Kernel", "total_us", "Total ms", facts["top_kernels"]),
    ):
        lines += ["", f"{time:>10}{'Count':>9}  {title}"] * bool(rows)
        lines += [f"{row[key] / 1000:10.3f}{row['count']:9,}  {row['name'][:90]}" for row in rows]
    lines.append("")
    if (queue := facts["queue_delay"]) and queue["linked"]:
        mean, most = queue["mean_us"], queue["max_us"]
        lines.append(f"From launch to start, kernels wait {mean:,.1f} µs on average and {most:,.1f} µs at most.")
    lines += [
        f"Peak memory of {device_name(key)}: {bytes_text(one['peak_bytes'], 4)}" for key, one in facts["memory"].items()
    ]
    return [*lines, facts["verdict"]]
