"""A summary of a trace, for `tbdesk trace`."""

from typing import Any

import numpy as np

from tbdesk.features.traces.analysis.breakdown import breakdown_of
from tbdesk.features.traces.analysis.steps import Steps, steps_of
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.analysis.verdict import verdict_of
from tbdesk.features.traces.model import SpanRole


def _top(
    trace: Trace, roles: tuple[SpanRole, ...], by_self: bool = False, communication: bool | None = None
) -> list[dict[str, Any]]:
    totals = trace.totals(roles, by_self=by_self, communication=communication)
    key, times = ("self_us", totals.self_times) if by_self else ("total_us", totals.totals)
    rows = zip(totals.names[:10].tolist(), totals.counts[:10].tolist(), times[:10].tolist(), strict=True)
    return [{"name": trace.names[code], "count": count, key: time / 1000} for code, count, time in rows]


def _step_parts(steps: Steps, has_communication: bool) -> list[dict[str, float]]:
    """A trace with no communication has no key for it, as scripts may count on four parts."""
    keys = ("input_us", "compute_us", "communication_us", "copies_us", "idle_us")
    return [
        {key: time for key, time in zip(keys, row, strict=True) if has_communication or key != "communication_us"}
        for row in (steps.parts / 1000).tolist()
    ]


def summary(trace: Trace) -> dict[str, Any]:
    raw = trace.raw
    steps = steps_of(trace)
    verdict = verdict_of(trace)
    linked, delays = trace.delays()
    rows = []
    for span, parts, loader_time in zip(steps.spans, steps.parts.tolist(), steps.loader_times.tolist(), strict=False):
        row: dict[str, Any] = {"name": trace.names[trace.name_codes[span]], "dur_us": sum(parts) / 1000}
        if raw.format == "chrome":
            row["dataloader_us"] = loader_time / 1000
        else:
            row["step_num"] = raw.arguments(int(raw.spans.events[span])).get("step_num")
        rows.append(row)
    queue = {"kernels": len(trace.kernels), "linked": len(linked)}
    delay_statistics = {
        name: float(statistic(delays)) / 1000 if len(delays) else None
        for name, statistic in (("mean_us", np.mean), ("max_us", np.max))
    }
    return {
        "format": raw.format,
        **raw.facts,
        "steps": rows,
        "step_parts": _step_parts(steps, bool(trace.is_communication.any())),
        "step_idle": [
            dict(zip(("host_us", "launch_us", "other_us", "unknown_us"), row, strict=True))
            for row in (steps.idle_parts / 1000).tolist()
        ],
        "breakdown": breakdown_of(trace).as_json(),
        "top_ops_self": _top(trace, trace.operator_roles, by_self=True),
        "top_total": _top(trace, trace.operator_roles if raw.format == "chrome" else tuple(SpanRole)),
        "top_kernels": _top(trace, (SpanRole.KERNEL,)),
        "top_communication": _top(trace, tuple(SpanRole), communication=True),
        "kernel_total_us": float(trace.totals([SpanRole.KERNEL]).totals.sum()) / 1000,
        "memcpy_total_us": float(trace.totals([SpanRole.COPY]).totals.sum()) / 1000,
        "queue_delay": queue | delay_statistics if len(trace.kernels) else None,
        "memory": {
            device: {
                "events": sum(len(samples.times) for samples in lines.values()),
                "peak_bytes": int(max(0, *(samples.values.max() for samples in lines.values()))),
            }
            for device, lines in raw.memory.items()
        },
        "bottleneck": verdict.bottleneck,
        "verdict": f"{verdict.headline}. {verdict.evidence}",
    }
