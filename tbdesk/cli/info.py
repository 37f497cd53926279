"""`tbdesk info`"""

import json
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tbdesk.console import reading
from tbdesk.features.profiles.model import Device, Profile
from tbdesk.features.traces.files import traces_in
from tbdesk.model.launches import continuations
from tbdesk.model.run import Kind, Run
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted, encodable, natural_key, printable

_MOST_TAGS = 60


def run(arguments: Sequence[str]) -> int:
    parser = reading.parser_for(
        "info", "Load logs as the window does; say what is there, and any problems.", reads_tables=True
    )
    parser.add_argument("--json", action="store_true", help="print every run and tag as one JSON object")
    options = parser.parse_intermixed_args(arguments)
    snapshot = reading.load(options.paths, options)
    if options.json:
        print(json.dumps(_as_json(snapshot), allow_nan=False))
    elif parts := [
        lines
        for lines in (
            _as_text(snapshot) if snapshot.runs else [],
            _profile_lines(snapshot),
            *_job_lines(snapshot),
            _dump_lines(snapshot),
            [f"Profiler trace {printable(name)}, {file.size:,} bytes" for name, file in traces_in(snapshot).items()],
        )
        if lines
    ]:
        print("\n\n".join(map("\n".join, parts)))
    return reading.exit_status(snapshot, options.strict)


def _as_json(snapshot: Snapshot) -> dict[str, Any]:
    return {
        "runs": {run.name: {"hparams": _strict(dict(run.hparams)), "tags": _tags(run)} for run in snapshot.runs},
        "profiles": {
            profile.name: {"devices": {str(device.id): _device(device) for device in profile.devices}}
            for profile in snapshot.of(Profile)
        },
        **_job_kinds(snapshot),
        "debug": _dumps(snapshot),
        "traces": {name: {"bytes": file.size} for name, file in traces_in(snapshot).items()},
        "problems": [
            {"path": encodable(problem.path), "message": problem.message, "offset": problem.offset}
            for problem in snapshot.problems
        ],
    }


def _is_plain(snapshot: Snapshot) -> bool:
    """The other kinds' modules take longer to import than a million points take to read."""
    return all(isinstance(dataset, Run | Profile) for source in snapshot.sources for dataset in source.datasets)


def _job_kinds(snapshot: Snapshot) -> dict[str, Any]:
    if _is_plain(snapshot):
        return {kind: {} for kind in ("jobs", "iterations", "memory", "gpu")}
    from tbdesk.features.jobs.report import KINDS, summaries

    return {name: summaries(snapshot, kind) for name, kind in KINDS.items()}


def _job_lines(snapshot: Snapshot) -> list[list[str]]:
    if _is_plain(snapshot):
        return []
    from tbdesk.features.jobs.report import report

    return report(snapshot)


def _dumps(snapshot: Snapshot) -> dict[str, Any]:
    if _is_plain(snapshot):
        return {}
    from tbdesk.features.debugger.analysis.history import dumps_in, history_of
    from tbdesk.features.debugger.summary import summary

    return {dump.name: summary(history_of(dump)) for dump in dumps_in(snapshot)}


def _dump_lines(snapshot: Snapshot) -> list[str]:
    if _is_plain(snapshot):
        return []
    from tbdesk.features.debugger.analysis import history, wording

    found = [(dump.name, history.history_of(dump)) for dump in history.dumps_in(snapshot)]
    pairs = [
        (f"Debug dump {name}: {wording.recorded_text(one)}", f"  {wording.verdict(one)[0]}") for name, one in found
    ]
    return [printable(line) for pair in pairs for line in pair]


def _device(device: Device) -> dict[str, Any]:
    from tbdesk.features.profiles.analysis.bottleneck import Diagnosis

    verdict = Diagnosis(device).verdict
    batches, ops = (
        len(device.batches.numbers) if device.batches else 0,
        len(device.pipeline.ops) if device.pipeline else 0,
    )
    return {
        "files": list(device.files.values()),
        "batches": batches,
        "ops": ops,
        "bottleneck": verdict.code,
        "verdict": verdict.sentence,
    }


def _profile_lines(snapshot: Snapshot) -> list[str]:
    lines = []
    for profile in snapshot.of(Profile):
        for device in profile.devices:
            facts = _device(device)
            sizes = f"{counted(facts['batches'], 'batch', 'batches')}, {counted(facts['ops'], 'op')}"
            lines += [f"Profile {profile.name}, device {device.id}: {sizes}", f"  {facts['verdict']}"]
    return list(map(printable, lines))


def _tags(run: Run) -> dict[str, Any]:
    return {
        tag: {"kind": kind, "count": size, "other_kind_points": others} if others else {"kind": kind, "count": size}
        for tag, (kind, size, others) in run.tags().items()
        if kind is not Kind.META_GRAPH  # It has no tag in TensorBoard.
    }


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_strict(item) for item in value]
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def _as_text(snapshot: Snapshot) -> list[str]:
    runs = snapshot.runs
    sizes: dict[tuple[str, Kind], int] = {}
    run_rows = [("Run", "Tags", "Points", "")]
    for run in runs:
        keys = set().union(*(segment.series for segment in run.segments))
        note = f"{run.non_finite:,} NaN or infinite" if run.non_finite else ""
        run_rows.append((printable(run.name), f"{len(keys):,}", f"{run.points:,}", note))
        for segment in run.segments:
            for key, series in segment.series.items():
                sizes[key] = sizes.get(key, 0) + series.size
    listed = sorted(list(sizes)[:_MOST_TAGS], key=lambda key: natural_key(key[0]))
    tag_rows = [("Tag", "Kind", "Count", "")] + [(printable(key[0]), key[1], f"{sizes[key]:,}", "") for key in listed]
    unlisted = [f"... and {counted(len(sizes) - len(listed), 'more tag')}; --json lists them all"]
    totals = [
        counted(len(runs), "run"),
        *(counted(count, f"{kind} tag") for kind, count in Counter(kind for _, kind in sizes).items()),
        counted(sum(run.points for run in runs), "scalar point"),
        counted(len(snapshot.problems), "problem"),
    ]
    tag_table = [*_aligned(tag_rows), *unlisted * (len(sizes) > len(listed)), ""] if sizes else []
    chains = (" + ".join(printable(run.name) for run in chain) for chain in continuations(runs)[:10])
    hints = [f"These look like one training, which --join makes one run: {chain}" for chain in chains]
    return [*_aligned(run_rows), *hints, "", *tag_table, ", ".join(totals)]


def _aligned(rows: list[tuple[str, str, str, str]]) -> list[str]:
    name, middle, count = (min(60, max(len(row[column]) for row in rows)) for column in range(3))
    return [f"{row[0]:{name}}  {row[1]:>{middle}}  {row[2]:>{count}}  {row[3]}".rstrip() for row in rows]
