"""What `jobs` and `info` print about job logs."""

from collections.abc import Sequence
from typing import Any

from tbdesk.charts.numbers import bytes_text
from tbdesk.console.messages import CommandError
from tbdesk.features.jobs.analysis.policies import Policy, named, policies, usual_baseline
from tbdesk.features.jobs.analysis.statistics import job_figures
from tbdesk.features.jobs.figures.summary import comparison_rows
from tbdesk.features.jobs.model import GpuLog, IterationLog, JobLog, Log, MemoryTrace
from tbdesk.features.jobs.summaries import comparison_json, summary
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import printable

KINDS: dict[str, type[Log]] = {"jobs": JobLog, "iterations": IterationLog, "memory": MemoryTrace, "gpu": GpuLog}


def summaries(snapshot: Snapshot, kind: type[Log]) -> dict[str, dict[str, Any]]:
    return {name: summary(log) for name, log in named(snapshot, kind)}


def compared(snapshot: Snapshot) -> list[Policy]:
    return [policy for policy in policies(snapshot) if policy.log is not None and not policy.is_input]


def choose_baseline(candidates: Sequence[Policy], wanted: str | None) -> Policy:
    """By its whole name, or else by a part that only it has."""
    if wanted is None:
        return usual_baseline(candidates)
    matching = [one for one in candidates if one.name == wanted]
    matching = matching or [one for one in candidates if wanted.casefold() in one.label.casefold()]
    if len(matching) != 1:
        raise CommandError(f"--baseline must name one of these policies: {', '.join(one.name for one in candidates)}")
    return matching[0]


def policies_json(snapshot: Snapshot, baseline: str | None) -> dict[str, Any]:
    if not (found := compared(snapshot)):
        return {"policies": {}, "baseline": None}
    figures = {one.name: (job_figures(one.log), one.log.is_ideal) for one in found if one.log is not None}
    base = choose_baseline(found, baseline).name
    facts = {name: comparison_json(own, figures[base][0]) | {"ideal": ideal} for name, (own, ideal) in figures.items()}
    return {"policies": facts, "baseline": base}


def report(snapshot: Snapshot, baseline: str | None = None) -> list[list[str]]:
    """A paragraph of lines for each kind of log."""
    tables = []
    if found := compared(snapshot):
        entries = [(one.label, job_figures(one.log)) for one in found if one.log is not None]
        tables.append(
            comparison_rows(
                entries, found.index(choose_baseline(found, baseline)), lambda seconds, _: _number(seconds), ", s"
            )
        )
    steps = [
        [name, f"{one['count']:,}" if one["count"] else "no steps", *map(_number, list(one.values())[2:])]
        for name, one in summaries(snapshot, IterationLog).items()
    ]
    memory = [
        [
            name,
            f"{one['count']:,}",
            *(_bytes(one[f"{key}_bytes"]) for key in ("persistent", "average", "peak")),
            _number(one["marks"]),
            _number(one["duration_s"]),
        ]
        for name, one in summaries(snapshot, MemoryTrace).items()
    ]
    gpus = [[name, *map(_number, list(one.values())[1:])] for name, one in summaries(snapshot, GpuLog).items()]
    for heading, rows in (
        (["Iteration log", "Steps", "Batch", "Mean speed", "CumSpeed"], steps),
        (["Memory trace", "Events", "Persistent", "Average", "Peak", "Marks", "Seconds"], memory),
        (["GPU log", "Rows", "GPUs", "Mean load, %"], gpus),
    ):
        tables += [[heading, *rows]] * bool(rows)
    notes = [f"{name}: {log.note}." for name, log in named(snapshot, JobLog) if log.note]
    notes += [f"{name}: {log.note}." for name, log in named(snapshot, GpuLog) if log.note]
    return [_aligned(table) for table in tables] + [list(map(printable, notes))] * bool(notes)


def _number(value: float | None) -> str:
    return (
        "–"
        if value is None
        else f"{value:,}"
        if isinstance(value, int)
        else f"{value:,.{3 if 0 < value < 0.1 else 2}f}"
    )


def _bytes(size: float | None) -> str:
    return "–" if size is None else bytes_text(size, 4)


def _aligned(table: list[list[str]]) -> list[str]:
    """The heading's cells may have two lines."""
    rows = [
        *map(list, zip(*(cell.split("\n") for cell in table[0]), strict=True)),
        *([printable(cell) for cell in row] for row in table[1:]),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows]


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    return {name: summaries(snapshot, kind) for name, kind in KINDS.items()}
