"""A dump and its tensors in words, for the window and the command line alike."""

import re

from tbdesk.features.debugger.analysis.findings import TensorAlert, findings_of
from tbdesk.features.debugger.analysis.history import TensorHistory, TensorSite
from tbdesk.features.debugger.analysis.links import Origin, OriginKind
from tbdesk.features.debugger.analysis.stacks import calls_of, most_useful
from tbdesk.features.debugger.model import UNCOUNTED, TensorValue
from tbdesk.formats.arrays import dtype_name
from tbdesk.model.text import counted

_FUNCTION = re.compile(r"__(?:inference|forward)_(?:(__backward_)(.+)_\d+|(.+))_\d+")
_ENDINGS = {
    OriginKind.FINITE: "its inputs were finite",
    OriginKind.UNRECORDED: "nothing that fed it is known to be bad, though some of its inputs were not recorded",
    OriginKind.CALL: "no bad tensor from inside this call is in the dump, and none went into it",
    OriginKind.VARIABLE: "it read a variable that already held the bad value",
}


def health_text(value: TensorValue) -> str:
    if not value.is_bad:
        return "unknown" if value.is_bad is None else "finite"
    counts = ((TensorAlert.NAN, value.nan), (TensorAlert.POS_INF, value.pos_inf), (TensorAlert.NEG_INF, value.neg_inf))
    found = [alert.value + f" ×{count:,}" * (count != UNCOUNTED) for alert, count in counts if count]
    return ", ".join(found) or TensorAlert.EITHER.value


def dtype_text(value: TensorValue) -> str:
    return "" if value.dtype is None else dtype_name(value.dtype)


def shape_text(value: TensorValue) -> str:
    if value.shape is not None:
        return "[" + ", ".join(["…"] * (len(value.shape) < (value.rank or 0)) + list(map(str, value.shape))) + "]"
    size = "" if value.size is None else f"size {value.size:,}"
    return size if value.rank is None else f"rank {value.rank}, {size}"


def device_text(device: str) -> str:
    return device.removeprefix("/job:localhost/replica:0/task:0").removeprefix("/device:")


def op_text(site: TensorSite) -> str:
    if site.is_call and (match := _FUNCTION.fullmatch(site.op_type)):
        return f"gradient of {match[2]}()" if match[1] else f"{match[3]}()"
    return site.op_type


def output_text(site: TensorSite) -> str:
    if not site.is_eager:
        return f"{site.op_name}:{site.slot}"
    return "" if site.outputs <= 1 else f"output {site.slot}" if site.is_placed else "an output"


def graph_text(history: TensorHistory, site: TensorSite) -> str:
    return "eager" if site.is_eager else history.graph_name(site.graph)


def tensor_text(history: TensorHistory, position: int) -> str:
    """`Log (Log:0 in surprise)`."""
    site = history.site(position)
    if site.is_eager:
        return f"{op_text(site)} ({', '.join(filter(None, ['eager', output_text(site)]))})"
    return f"{site.op_type} ({output_text(site)}{' in ' * bool(graph := graph_text(history, site))}{graph})"


def recorded_text(history: TensorHistory) -> str:
    findings = findings_of(history)
    counts, hosts = findings.counts, len(history.sets)
    amounts = counted(counts["executions"], "eager execution")
    amounts += " and " + counted(counts["graph_execution_traces"], "graph trace")
    return amounts + f" from {hosts:,} hosts" * (hosts > 1) + f", in mode {findings.mode}" * bool(findings.mode)


def verdict(history: TensorHistory) -> tuple[str, str]:
    """A headline, and what backs it."""
    findings, recorded = findings_of(history), f"Recorded: {recorded_text(history)}."
    if not len(history):
        return (
            "No tensor has been recorded yet",
            "They reach the disk only when the writer is flushed or closed; a killed process loses them.",
        )
    if len(history.bad):
        first = int(history.bad[0])
        call = most_useful(calls_of(history.sets, history.site(first).stack))
        where = f", at {call.text}" if call and call.file else ""
        return (
            f"First bad tensor: {health_text(history.value(first))} from {tensor_text(history, first)}{where}",
            recorded,
        )
    if not findings.judged:
        cause = f"Mode {findings.mode}" if findings.mode in ("NO_TENSOR", "SHAPE") else "This dump"
        return f"{cause} cannot show NaN or infinity", f'{recorded} Dump again with tensor_debug_mode="FULL_HEALTH".'
    return f"No NaN or infinity in the {counted(findings.judged, 'tensor')} whose health was recorded", recorded


def origin_text(origin: Origin) -> str:
    return (
        _ENDINGS[origin.ending]
        + "; part of the way here is not recorded, and was judged by time and value" * origin.is_guess
    )
