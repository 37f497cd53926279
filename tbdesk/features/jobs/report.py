"""What `jobs` and `info` print about job logs."""

from collections.abc import Sequence
from typing import Any

from tbdesk.charts.numbers import bytes_text
from tbdesk.console.memory_snapshots import snapshot_lines
from tbdesk.console.messages import CommandError
from tbdesk.features.jobs.analysis.policies import Policy, compared, default_baseline, named, policies
from tbdesk.features.jobs.analysis.statistics import job_figures
from tbdesk.features.jobs.figures.summary import comparison_rows
from tbdesk.features.jobs.model import GpuLog, IterationLog, JobLog, Log, MemoryTrace
from tbdesk.features.jobs.summaries import comparison_json, summary
from tbdesk.model.memory_snapshots import MemorySnapshot
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import printable

KINDS: dict[str, tuple[type[Log], ...]] = {
    "jobs": (JobLog,),
    "iterations": (IterationLog,),
    "memory": (MemoryTrace, MemorySnapshot),
    "gpu": (GpuLog,),
}


def summaries(snapshot: Snapshot, *kinds: type[Log]) -> dict[str, dict[str, Any]]:
    return {name: summary(log) for kind in kinds for name, log in named(snapshot, kind)}


def compared_policies(snapshot: Snapshot) -> list[Policy]:
    return [policy for policy in policies(snapshot) if policy.log is not None and not policy.is_input]


def choose_baseline(candidates: Sequence[Policy], wanted: str | None) -> Policy:
    """Returns the policy named `wanted`, or else the only policy whose label contains `wanted`."""
    if wanted is None:
        return default_baseline(candidates)
    matching = [policy for policy in candidates if policy.name == wanted]
    matching = matching or [policy for policy in candidates if wanted.casefold() in policy.label.casefold()]
    if len(matching) != 1:
        raise CommandError(
            f"--baseline must name one of these policies: {', '.join(policy.name for policy in candidates)}"
        )
    return matching[0]


def policies_json(snapshot: Snapshot, baseline: str | None) -> dict[str, Any]:
    if not (candidates := compared_policies(snapshot)):
        return {"policies": {}, "baseline": None}
    figures = {
        policy.name: (job_figures(policy.log), policy.log.is_ideal) for policy in candidates if policy.log is not None
    }
    base = choose_baseline(candidates, baseline).name
    entries = {
        name: comparison_json(policy_figures, figures[base][0]) | {"ideal": ideal}
        for name, (policy_figures, ideal) in figures.items()
    }
    return {"policies": entries, "baseline": base}


def report(snapshot: Snapshot, baseline: str | None = None) -> list[list[str]]:
    """Returns a paragraph of lines for each kind of log."""
    tables = []
    if candidates := compared_policies(snapshot):
        base, together = choose_baseline(candidates, baseline), compared(candidates, {})
        for group in (together, *([policy] for policy in candidates if policy not in together)):
            entries = [(policy.label, job_figures(policy.log)) for policy in group if policy.log is not None]
            baseline_index = group.index(base) if base in group else 0
            tables.append(comparison_rows(entries, baseline_index, lambda seconds, _: _number(seconds), ", s"))
    steps = [
        [name, f"{entry['count']:,}" if entry["count"] else "no steps", *map(_number, list(entry.values())[2:])]
        for name, entry in summaries(snapshot, IterationLog).items()
    ]
    memory = [
        [
            name,
            f"{entry['count']:,}",
            *(_bytes(entry[f"{key}_bytes"]) for key in ("persistent", "average", "peak")),
            _number(entry["marks"]),
            _number(entry["duration_s"]),
        ]
        for name, entry in summaries(snapshot, MemoryTrace).items()
    ]
    gpus = [[name, *map(_number, list(entry.values())[1:])] for name, entry in summaries(snapshot, GpuLog).items()]
    for heading, rows in (
        (["Iteration log", "Steps", "Batch", "Mean speed", "CumSpeed"], steps),
        (["Memory trace", "Events", "Persistent", "Average", "Peak", "Marks", "Seconds"], memory),
        (["GPU log", "Rows", "GPUs", "Mean load, %"], gpus),
    ):
        if rows:
            tables.append([heading, *rows])
    return [*map(aligned, tables), *(snapshot_lines(*entry) for entry in named(snapshot, MemorySnapshot))]


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.3f}" if 0 < value < 0.1 else f"{value:,.2f}"


def _bytes(size: float | None) -> str:
    return "–" if size is None else bytes_text(size, 4)


def aligned(table: list[list[str]], texts: int = 1) -> list[str]:
    """Returns a table as lines with aligned columns. The cells of the header row may have two lines.

    The first `texts` columns are aligned left.
    """
    rows = [
        *map(list, zip(*(cell.split("\n") for cell in table[0]), strict=True)),
        *([printable(cell) for cell in row] for row in table[1:]),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([*map(str.ljust, row[:texts], widths), *map(str.rjust, row[texts:], widths[texts:])] for row in rows)
    return ["  ".join(cells).rstrip() for cells in lines]


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    return {name: summaries(snapshot, *kinds) for name, kinds in KINDS.items()}
