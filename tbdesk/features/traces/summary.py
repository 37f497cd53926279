"""A summary of a trace, for `tbdesk trace`."""

from typing import Any

import numpy as np

from tbdesk.features.traces.analysis.steps import steps_of, verdict_of
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.model import SpanRole


def _top(trace: Trace, roles: tuple[SpanRole, ...], by_self: bool = False) -> list[dict[str, Any]]:
    totals = trace.totals(roles, by_self=by_self)
    key, times = ("self_us", totals.self_times) if by_self else ("total_us", totals.totals)
    rows = zip(totals.names[:10].tolist(), totals.counts[:10].tolist(), times[:10].tolist(), strict=True)
    return [{"name": trace.names[code], "count": count, key: time / 1000} for code, count, time in rows]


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
        "step_parts": [
            dict(zip(("input_us", "compute_us", "copies_us", "idle_us"), row, strict=True))
            for row in (steps.parts / 1000).tolist()
        ],
        "top_ops_self": _top(trace, trace.operator_roles, by_self=True),
        "top_total": _top(trace, trace.operator_roles if raw.format == "chrome" else tuple(SpanRole)),
        "top_kernels": _top(trace, (SpanRole.KERNEL,)),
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
