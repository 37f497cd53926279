"""A summary of a dump, for JSON output."""

import math
from collections import Counter
from typing import Any

import numpy as np

from tbdesk.features.debugger.analysis.contents import debug_tensor, source_line
from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.analysis.stacks import calls_of, most_useful_call
from tbdesk.features.debugger.analysis.wording import verdict
from tbdesk.features.debugger.model import UNCOUNTED, TensorDebugMode


def _json_number(number: float) -> float | str:
    return number if math.isfinite(number) else repr(number)


def summary(history: TensorHistory) -> dict[str, Any]:
    """Raises OSError if the dump has changed since it was read."""
    findings = findings_of(history)
    metadata, bad = history.metadata, history.bad
    is_eager = np.array([site.is_eager for site in history.sites], np.bool_)[history.site_codes[bad]]
    execution_op_types: Counter[str] = Counter()
    trace_op_types: Counter[str] = Counter()
    site_counts = np.bincount(history.site_codes, minlength=len(history.sites)).tolist()
    for site, count in zip(history.sites, site_counts, strict=True):
        if not site.is_eager:
            trace_op_types[site.op_type] += count
        elif site.slot == 0:  # An execution counts once, however many outputs it has.
            execution_op_types[site.op_type] += count
    groups = {"": bad, "_eager": bad[is_eager], "_graph": bad[~is_eager]}
    return {
        "tensorflow_version": metadata.tensorflow_version if metadata else None,
        "file_version": metadata.file_version if metadata else None,
        "tfdbg_run_id": metadata.run_id if metadata else None,
        "starting_wall_time": _json_number(metadata.wall_time) if metadata else None,
        "tensor_debug_mode": findings.mode,
        "file_sets": len(history.sets),
        "devices": list(
            dict.fromkeys(
                name for file_set in history.sets if file_set.graphs for name in file_set.graphs.devices.values()
            )
        ),
        "counts": findings.counts,
        "execution_op_types": dict(sorted(execution_op_types.items())),
        "trace_op_types": dict(sorted(trace_op_types.items())),
        "non_finite": {"eager": int(is_eager.sum()), "graph": int((~is_eager).sum())},
        **{
            f"first_non_finite{kind}": _tensor_summary(history, int(positions[0])) if len(positions) else None
            for kind, positions in groups.items()
        },
        "can_show_non_finite": bool(findings.known_health_count),
        "may_have_dropped": bool(findings.loss_evidence),
        "verdict": verdict(history)[0],
        "notes": findings.notes,
    }


def _tensor_summary(history: TensorHistory, position: int) -> dict[str, Any]:
    site, value = history.site(position), history.value(position)
    call = most_useful_call(calls_of(history.sets, site.stack))
    vector = None if value.mode == TensorDebugMode.FULL_TENSOR else debug_tensor(history, position)
    graph_path = (
        []
        if site.is_eager
        else [history.graph_name(graph) or None for graph in history.graph_and_parents(site.graph)][::-1]
    )
    counts = {"num_neg_inf": value.neg_inf, "num_pos_inf": value.pos_inf, "num_nan": value.nan}
    return {
        "origin": "eager" if site.is_eager else "graph",
        "index": history.index(position),
        "wall_time": float(history.times[position]),
        "op_type": site.op_type,
        "op_name": None if site.is_eager else site.op_name,
        "output_slot": site.slot,
        "graph_name": history.graph_name(site.graph) or None,
        "graph_path": graph_path,
        "device": site.device or None,
        "debug_tensor_value": None if vector is None else list(map(_json_number, vector.tolist())),
        "file": call.file_name if call else None,
        "path": call.file.path if call and call.file else None,
        "line": call.line if call else None,
        "function": call.function if call and call.line is not None else None,
        "source_line": source_line(call) if call else None,
        "stack_depth": len(site.stack),
        "size": value.size,
        **{key: None if count == UNCOUNTED else count for key, count in counts.items()},
    }
