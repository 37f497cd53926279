"""The table of ranks, for the command, the panel and the DataFrame."""

from collections.abc import Mapping
from typing import Any

from tbdesk.features.traces.ranks.notes import notes_on
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.features.traces.ranks.verdict import ranks_verdict

TABLE_COLUMNS = {
    "rank": "Rank",
    "compute_us": "Compute",
    "communication_us": "Communication",
    "exposed_communication_us": "Exposed",
    "overlap_percent": "Overlap",
    "idle_us": "Idle",
    "wait_us": "Wait",
    "transfer_us": "Transfer",
    "lateness_us": "Lateness",
}
"""The keys that a table for people shows, with their headings."""


def rank_rows(run: RankRun) -> list[dict[str, Any]]:
    waits = run.waits
    rows = []
    for row, rank in enumerate(run.ranks):
        from_matches = {
            "wait_us": waits.waits[row],
            "transfer_us": waits.transfers[row],
            "lateness_us": waits.lateness[row],
            "clock_offset_us": run.offsets[row],
        }
        rows.append(
            {
                "rank": rank.rank.number,
                **rank.breakdown.as_json(),
                "collectives": int(waits.counts[row]),
                **{key: float(time) / 1000 if waits.counts[row] else None for key, time in from_matches.items()},
                "trace": run.trace_names[row],
            }
        )
    return rows


def cell_text(key: str, value: Any) -> str:
    """Times become milliseconds."""
    if value is None:
        return "–"
    if key.endswith("_us"):
        return f"{value / 1000:z,.2f}"
    return f"{value:.0f}%" if key.endswith("_percent") else str(value)


def runs_as_json(runs: Mapping[str, RankRun]) -> dict[str, Any]:
    """One run is described at the top. Several are described under "runs"."""
    if len(runs) == 1:
        (run,) = runs.values()
        return _run_as_json(run) | {"runs": {}}
    return {
        "ranks": [],
        "straggler": None,
        "cause": None,
        "world_size": None,
        "collectives": 0,
        "verdict": None,
        "notes": [why_no_single_run(runs)],
        "runs": {name: _run_as_json(run) for name, run in runs.items()},
    }


def why_no_single_run(runs: Mapping[str, RankRun]) -> str:
    if runs:
        return f"The same rank occurs in several folders, so these are {len(runs):,} runs."
    return "No trace names its rank. PyTorch records it, as distributedInfo, once torch.distributed is initialised."


def _run_as_json(run: RankRun) -> dict[str, Any]:
    verdict = ranks_verdict(run)
    return {
        "ranks": rank_rows(run),
        "straggler": run.straggler,
        "cause": verdict.cause,
        "world_size": run.world_size,
        "collectives": run.collective_count,
        "verdict": f"{verdict.headline}. {verdict.evidence}",
        "notes": notes_on(run),
    }


def report_lines(name: str, run: RankRun) -> list[str]:
    verdict = ranks_verdict(run)
    table = [
        [*TABLE_COLUMNS.values()],
        *([cell_text(key, row[key]) for key in TABLE_COLUMNS] for row in rank_rows(run)),
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    title = "Totals of each rank (ms)" if name == "." else f"Totals of each rank of {name} (ms)"
    return [
        title,
        "",
        *("  ".join(map(str.rjust, cells, widths)) for cells in table),
        "",
        *notes_on(run),
        f"{verdict.headline}. {verdict.evidence}",
    ]
