"""A comparison as JSON and as text."""

from typing import Any

from tbdesk.features.traces.comparison.changes import CostChange, StepChanges, TraceComparison, TracePair
from tbdesk.features.traces.comparison.wording import calls_text, comparison_verdict, share_text

_PART_KEYS = ("compute", "exposed_communication", "memory", "idle")
_MAX_ROWS = 10
_MAX_RANKS = 64


def comparison_as_json(comparison: TraceComparison) -> dict[str, Any]:
    pairs = comparison.pairs
    return {
        **_changes_as_json(comparison.overall),
        "traces": [_pair_as_json(pair) for pair in pairs],
        "ranks": [
            {"rank": pair.after.rank, **_changes_as_json(pair.changes)} for pair in (pairs if len(pairs) > 1 else ())
        ],
        "verdict": ". ".join(comparison_verdict(comparison)),
        "notes": comparison.notes,
    }


def times_as_json(row: CostChange) -> dict[str, float]:
    return {"before_us": row.before / 1000, "after_us": row.after / 1000, "change_us": row.change / 1000}


def name_as_json(row: CostChange) -> dict[str, Any]:
    counts = {"before_count": row.calls_before, "after_count": row.calls_after}
    return {"name": row.name, **times_as_json(row), **counts, "status": row.status}


def _pair_as_json(pair: TracePair) -> dict[str, Any]:
    before, after, _ = pair
    return {"before": before.name, "after": after.name, "before_steps": before.steps, "after_steps": after.steps}


def _changes_as_json(changes: StepChanges) -> dict[str, Any]:
    communicating = {row.name for row in changes.communication}
    return {
        "kernels": [name_as_json(row) | {"is_communication": row.name in communicating} for row in changes.kernels],
        "operators": list(map(name_as_json, changes.operators)),
        "communication": list(map(name_as_json, changes.communication)),
        "median_step": times_as_json(changes.median_step),
        "breakdown": {key: times_as_json(row) for key, row in zip(_PART_KEYS, changes.parts, strict=True)},
    }


def comparison_lines(comparison: TraceComparison) -> list[str]:
    pairs, changes = comparison.pairs, comparison.overall
    if len(pairs) > 1:
        lines = [f"Times are for one step, and are the mean of {len(pairs):,} ranks."]
    else:
        lines = [
            f"{title:8}{trace.name} (steps: {trace.steps:,})"
            for title, trace in (("Before:", pairs[0].before), ("After:", pairs[0].after))
        ]
        lines.append("Times are for one step.")
    heading = f"{'Before ms':>11}{'After ms':>11}{'Change ms':>11}{'':8}"
    lines += ["", f"{heading}  Step"]
    lines += [f"{_times(row)}  {row.name}" for row in (changes.median_step, *changes.parts)]
    for title, rows in (
        ("Kernel", changes.compute_kernels),
        ("Communication (includes waiting for other ranks)", changes.communication),
        ("Operator (self time)", changes.operators),
    ):
        if rows:
            lines += ["", f"{heading}{'Calls':>14}  {title}"]
            lines += [f"{_times(row)}{calls_text(row):>14}  {row.name[:90]}" for row in rows[:_MAX_ROWS]]
            lines += _remainder(len(rows) - _MAX_ROWS)
    if len(pairs) > 1:
        lines += ["", f"{'Rank':>5}{'Step ms':>11}{'Compute ms':>12}{'Exposed communication ms':>26}  Largest change"]
        lines += [_rank_line(pair) for pair in pairs[:_MAX_RANKS]]
        lines += _remainder(len(pairs) - _MAX_RANKS)
    return [*lines, "", ". ".join(comparison_verdict(comparison))]


def _times(row: CostChange) -> str:
    share = share_text(row).replace("−", "-")
    return f"{row.before / 1e6:11.3f}{row.after / 1e6:11.3f}{row.change / 1e6:+11.3f}{share:>8}"


def _rank_line(pair: TracePair) -> str:
    step, compute, exposed = (row.change / 1e6 for row in (pair.changes.median_step, *pair.changes.parts[:2]))
    largest = "".join(f"{row.change / 1e6:+.3f} ms {row.name[:60]}" for row in pair.changes.work[1][:1])
    return f"{pair.after.rank:5}{step:+11.3f}{compute:+12.3f}{exposed:+26.3f}  {largest}"


def _remainder(count: int) -> list[str]:
    return [f"... and {count:,} more; --json lists them all"] if count > 0 else []
