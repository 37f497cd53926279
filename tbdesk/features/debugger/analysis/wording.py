"""Describes a dump and its tensors in words, for both the window and the command line."""

import re

from tbdesk.features.debugger.analysis.findings import TensorAlert, findings_of
from tbdesk.features.debugger.analysis.history import TensorHistory, TensorSite
from tbdesk.features.debugger.analysis.links import Origin, OriginKind
from tbdesk.features.debugger.analysis.stacks import calls_of, most_useful_call
from tbdesk.features.debugger.model import UNCOUNTED, TensorValue
from tbdesk.formats.arrays import dtype_name
from tbdesk.model.text import counted

_FUNCTION = re.compile(r"__(?:inference|forward)_(?:(__backward_)(.+)_\d+|(.+))_\d+")
_ORIGIN_TEXTS = {
    OriginKind.FINITE: "the op’s inputs were finite",
    OriginKind.UNRECORDED: "no input is known to be bad, but some inputs were not recorded",
    OriginKind.CALL: "the dump has no bad tensor inside this function call or among its inputs",
    OriginKind.VARIABLE: "the op read a variable that already contained the bad value",
}


def health_text(value: TensorValue) -> str:
    if not value.is_bad:
        return "unknown" if value.is_bad is None else "finite"
    counts = ((TensorAlert.NAN, value.nan), (TensorAlert.POS_INF, value.pos_inf), (TensorAlert.NEG_INF, value.neg_inf))
    texts = [alert.value if count == UNCOUNTED else f"{alert.value} ×{count:,}" for alert, count in counts if count]
    return ", ".join(texts) or TensorAlert.EITHER.value


def dtype_text(value: TensorValue) -> str:
    return "" if value.dtype is None else dtype_name(value.dtype)


def shape_text(value: TensorValue) -> str:
    if value.shape is not None:
        dimensions = list(map(str, value.shape))
        if len(dimensions) < (value.rank or 0):
            dimensions.insert(0, "…")
        return f"[{', '.join(dimensions)}]"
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
    if site.outputs <= 1:
        return ""
    return f"output {site.slot}" if site.slot_is_known else "an output"


def graph_text(history: TensorHistory, site: TensorSite) -> str:
    return "eager" if site.is_eager else history.graph_name(site.graph)


def tensor_text(history: TensorHistory, position: int) -> str:
    """Returns a text such as `Log (Log:0 in my_function)`."""
    site = history.site(position)
    output = output_text(site)
    if site.is_eager:
        return f"{op_text(site)} (eager, {output})" if output else f"{op_text(site)} (eager)"
    graph = graph_text(history, site)
    return f"{site.op_type} ({output} in {graph})" if graph else f"{site.op_type} ({output})"


def recorded_text(history: TensorHistory) -> str:
    findings = findings_of(history)
    text = counted(findings.counts["executions"], "eager execution")
    text += " and " + counted(findings.counts["graph_execution_traces"], "graph trace")
    if len(history.sets) > 1:
        text += f" from {len(history.sets):,} hosts"
    if findings.mode:
        text += f", in mode {findings.mode}"
    return text


def _source_text(history: TensorHistory, position: int) -> str:
    call = most_useful_call(calls_of(history.sets, history.site(position).stack))
    return tensor_text(history, position) + (f", at {call.text}" if call and call.file else "")


def later_nan_text(history: TensorHistory) -> str:
    """Returns "" unless an infinity comes before the first NaN."""
    position = findings_of(history).first_nan
    if position is None or position == history.bad[0]:
        return ""
    return f"The first NaN comes later, from {_source_text(history, position)}."


def verdict(history: TensorHistory) -> tuple[str, str]:
    """Returns a headline and the evidence for it."""
    findings = findings_of(history)
    recorded = f"Recorded: {recorded_text(history)}."
    if not len(history):
        return (
            "No tensor has been recorded yet",
            "Tensors are written to disk only when the writer is flushed or closed. "
            "If the process is killed before that, they are lost.",
        )
    if len(history.bad):
        first = int(history.bad[0])
        headline = f"First bad tensor: {health_text(history.value(first))} from {_source_text(history, first)}"
        return headline, f"{later_nan_text(history)} {recorded}".lstrip()
    if not findings.known_health_count:
        cause = f"Mode {findings.mode}" if findings.mode in ("NO_TENSOR", "SHAPE") else "This dump"
        advice = 'To find such values, create a new dump with tensor_debug_mode="FULL_HEALTH".'
        return f"{cause} does not record whether tensors contain NaN or infinity", f"{recorded} {advice}"
    checked = counted(findings.known_health_count, "tensor that was", "tensors that were")
    return f"No NaN or infinity was found in the {checked} checked", recorded


def origin_text(origin: Origin) -> str:
    text = _ORIGIN_TEXTS[origin.kind]
    if origin.is_guess:
        text += ". Some links on the way here were not recorded, and were guessed from times and values"
    return text
