"""A trace's figures, for `tbdesk trace`."""

from typing import Any

import numpy as np

from tbdesk.features.traces.analysis.steps import steps_of, verdict_on
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.model import SpanRole


def _top(trace: Trace, roles: tuple[SpanRole, ...], by_self: bool = False) -> list[dict[str, Any]]:
    rows = zip(*(column[:10].tolist() for column in trace.totals(roles, by_self=by_self)), strict=True)
    return [
        {
            "name": trace.names[name],
            "count": count,
            **({"self_us": own / 1000} if by_self else {"total_us": total / 1000}),
        }
        for name, count, total, own in rows
    ]


def summary(trace: Trace) -> dict[str, Any]:
    raw, steps, verdict, (linked, delays) = trace.raw, steps_of(trace), verdict_on(trace), trace.delays()
    rows = []
    for span, parts, loader in zip(steps.spans, steps.parts.tolist(), steps.loader.tolist(), strict=False):
        row: dict[str, Any] = {"name": trace.names[trace.name_codes[span]], "dur_us": sum(parts) / 1000}
        if raw.format == "chrome":
            row["dataloader_us"] = loader / 1000
        else:
            row["step_num"] = raw.arguments(int(raw.spans.events[span])).get("step_num")
        rows.append(row)
    queue = {"kernels": len(trace.kernels), "linked": len(linked)}
    waits = {
        name: float(pick(delays)) / 1000 if len(delays) else None
        for name, pick in (("mean_us", np.mean), ("max_us", np.max))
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
        "queue_delay": queue | waits if len(trace.kernels) else None,
        "memory": {
            device: {"events": len(one.times), "peak_bytes": int(max(0, one.values.max()))}
            for device, one in raw.memory.items()
        },
        "bottleneck": verdict.bottleneck,
        "verdict": f"{verdict.headline}. {verdict.evidence}",
    }
