"""A dump's story as JSON."""

import math
from collections import Counter
from typing import Any

import numpy as np

from tbdesk.features.debugger.analysis.contents import debug_tensor, source_line
from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.analysis.stacks import calls_of, most_useful
from tbdesk.features.debugger.analysis.wording import verdict
from tbdesk.features.debugger.model import UNCOUNTED, TensorDebugMode


def _strict(number: float) -> float | str:
    return number if math.isfinite(number) else repr(number)


def summary(history: TensorHistory) -> dict[str, Any]:
    """Raises OSError if the dump has changed meanwhile."""
    findings, metadata, bad = findings_of(history), history.metadata, history.bad
    is_eager = np.array([site.is_eager for site in history.sites], np.bool_)[history.site_codes[bad]]
    op_types: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for site, count in zip(
        history.sites, np.bincount(history.site_codes, minlength=len(history.sites)).tolist(), strict=True
    ):
        op_types[site.is_eager][site.op_type] += count * (not site.is_eager or not site.slot)
    groups = {"": bad, "_eager": bad[is_eager], "_graph": bad[~is_eager]}
    return {
        "tensorflow_version": metadata and metadata.tensorflow_version,
        "file_version": metadata and metadata.file_version,
        "tfdbg_run_id": metadata and metadata.run_id,
        "starting_wall_time": metadata and _strict(metadata.wall_time),
        "tensor_debug_mode": findings.mode,
        "file_sets": len(history.sets),
        "devices": list(
            dict.fromkeys(name for one in history.sets if one.graphs for name in one.graphs.devices.values())
        ),
        "counts": findings.counts,
        "execution_op_types": dict(sorted(op_types[True].items())),
        "trace_op_types": dict(sorted(op_types[False].items())),
        "non_finite": {"eager": int(is_eager.sum()), "graph": int((~is_eager).sum())},
        **{
            f"first_non_finite{kind}": _tensor(history, int(own[0])) if len(own) else None
            for kind, own in groups.items()
        },
        "can_show_non_finite": bool(findings.judged),
        "may_have_dropped": bool(findings.loss),
        "verdict": verdict(history)[0],
        "notes": findings.notes,
    }


def _tensor(history: TensorHistory, position: int) -> dict[str, Any]:
    site, value = history.site(position), history.value(position)
    call = most_useful(calls_of(history.sets, site.stack))
    vector = None if value.mode == TensorDebugMode.FULL_TENSOR else debug_tensor(history, position)
    path = [] if site.is_eager else [history.graph_name(graph) or None for graph in history.lineage(site.graph)][::-1]
    counts = {"num_neg_inf": value.neg_inf, "num_pos_inf": value.pos_inf, "num_nan": value.nan}
    return {
        "origin": "eager" if site.is_eager else "graph",
        "index": history.index(position),
        "wall_time": float(history.times[position]),
        "op_type": site.op_type,
        "op_name": None if site.is_eager else site.op_name,
        "output_slot": site.slot,
        "graph_name": history.graph_name(site.graph) or None,
        "graph_path": path,
        "device": site.device or None,
        "debug_tensor_value": None if vector is None else list(map(_strict, vector.tolist())),
        "file": call and call.file_name,
        "path": call and call.file and call.file.path,
        "line": call and call.line,
        "function": call.function if call and call.line is not None else None,
        "source_line": call and source_line(call),
        "stack_depth": len(site.stack),
        "size": value.size,
        **{key: None if count == UNCOUNTED else count for key, count in counts.items()},
    }
