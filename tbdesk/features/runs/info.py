"""What `tbdesk info` says about runs."""

import math
import time
from collections import Counter
from typing import Any

from tbdesk.model.launches import continuations
from tbdesk.model.run import Kind, Run, block_sizes
from tbdesk.model.run_configs import run_configs
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted, natural_key, printable
from tbdesk.model.tracking import FACTS
from tbdesk.runs.rhythm import rhythm_of
from tbdesk.runs.status import RunStatus, judge, last_point_time, seconds_left, status_of

_MAX_LISTED_TAGS = 60


def _tags(run: Run) -> dict[str, Any]:
    return {
        tag: {"kind": kind, "count": size, "other_kind_points": others} if others else {"kind": kind, "count": size}
        for tag, (kind, size, others) in run.tags().items()
        if kind is not Kind.META_GRAPH  # TensorBoard gives a meta graph no tag.
    }


def _json_safe(value: Any) -> Any:
    """Replaces NaN and infinities with text, since JSON cannot hold them."""
    if isinstance(value, dict):
        return {key: _json_safe(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_json_safe(item) for item in value]
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def _status(run: Run) -> dict[str, Any]:
    now = time.time()
    status, rhythm = judge(run, now).status, rhythm_of(run)
    return {
        "status": status.value,
        "last_point_time": last_point_time(run, now),
        "steps_per_second": _json_safe(rhythm.steps_per_second) if rhythm else None,
        "seconds_left": _json_safe(seconds_left(run, status)),
    }


def _run_as_json(run: Run) -> dict[str, Any]:
    described = {"hparams": _json_safe(dict(run.hparams)), "tags": _tags(run), **_status(run)}
    if tracked := run.tracked:
        described["tracker"] = {
            "name": tracked.tracker,
            "id": tracked.id,
            **{name: run.facts.get(name) for name in FACTS},
            "tags": list(tracked.tags),
        }
    return described


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    return {"runs": {run.name: _run_as_json(run) for run in snapshot.runs}}


def as_text(snapshot: Snapshot) -> list[list[str]]:
    runs = snapshot.runs
    sizes: dict[tuple[str, Kind], int] = {}
    run_rows = [("Run", "Tags", "Points", "")]
    for run in runs:
        keys = set().union(*(segment.series for segment in run.segments))
        note = f"{run.non_finite:,} NaN or infinite" if run.non_finite else ""
        status = status_of(run)
        note = "; ".join(filter(None, ("" if status is RunStatus.IDLE else status, note)))
        run_rows.append((printable(run.name), f"{len(keys):,}", f"{run.points:,}", note))
        for segment in run.segments:
            for key, size in block_sizes(segment.series):
                sizes[key] = sizes.get(key, 0) + size
    listed = sorted(list(sizes)[:_MAX_LISTED_TAGS], key=lambda key: natural_key(key[0]))
    tag_rows = [("Tag", "Kind", "Count", "")] + [(printable(key[0]), key[1], f"{sizes[key]:,}", "") for key in listed]
    totals = [
        counted(len(runs), "run"),
        *(counted(count, f"{kind} tag") for kind, count in Counter(kind for _, kind in sizes).items()),
        counted(sum(run.points for run in runs), "scalar point"),
        counted(len(snapshot.problems), "problem"),
    ]
    tag_table = []
    if sizes:
        tag_table = _aligned(tag_rows)
        if len(sizes) > len(listed):
            tag_table.append(f"... and {counted(len(sizes) - len(listed), 'more tag')}; --json lists them all")
        tag_table.append("")
    chains = (" + ".join(printable(run.name) for run in chain) for chain in continuations(runs)[:10])
    hints = [f"These runs seem to continue one another; --join can make them one run: {chain}" for chain in chains]
    if result_count := sum(1 for config in run_configs(runs).values() if config.owner):
        folders = counted(result_count, "run holds", "runs hold")
        hints.append(f"{folders} only what add_hparams wrote; --merge-hparam-runs adds that to the run above it")
    return [[*_aligned(run_rows), *hints, "", *tag_table, ", ".join(totals)]]


def _aligned(rows: list[tuple[str, str, str, str]]) -> list[str]:
    name, middle, count = (min(60, max(len(row[column]) for row in rows)) for column in range(3))
    return [f"{row[0]:{name}}  {row[1]:>{middle}}  {row[2]:>{count}}  {row[3]}".rstrip() for row in rows]
