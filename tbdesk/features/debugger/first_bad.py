"""The first bad tensor, its inputs and its source lines as text, for `tbdesk debug` and a report."""

from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.contents import source_line
from tbdesk.features.debugger.analysis.history import TensorHistory
from tbdesk.features.debugger.analysis.links import TensorLinks
from tbdesk.features.debugger.analysis.stacks import CodeOwner, calls_of, most_useful_call

_MAX_LISTED = 12


def first_bad_lines(history: TensorHistory) -> list[str]:
    """Describes the first bad tensor and its origin."""
    first_bad = int(history.bad[0])
    links = TensorLinks(history)
    lines = _tensor_lines(history, links, first_bad)
    origin = links.origin(first_bad)
    if origin.position != first_bad:
        lines += ["", f"The bad value came from {wording.tensor_text(history, origin.position)}"]
        lines += _tensor_lines(history, links, origin.position)
    lines.append(f"  The search for the origin stops here: {wording.origin_text(origin)}.")
    return lines


def _tensor_lines(history: TensorHistory, links: TensorLinks, position: int) -> list[str]:
    """Describes a tensor, its inputs and its stack."""
    site, value = history.site(position), history.value(position)
    device = f"on {wording.device_text(site.device)}" if site.device else ""
    details = " ".join(text for text in (wording.dtype_text(value), wording.shape_text(value), device) if text)
    lines = [f"  {details}, {history.times[position] - history.start:,.3f} s after the start"]
    for link in links.inputs(position)[:_MAX_LISTED]:
        if link.position is None:
            lines.append(f"  Input {link.name}: not recorded")
        else:
            health = wording.health_text(history.value(link.position))
            remark = " (guessed from times and values)" if link.is_guess else ""
            lines.append(f"  Input {wording.tensor_text(history, link.position)}: {health}{remark}")
    calls = calls_of(history.sets, site.stack)
    best = most_useful_call(calls)
    listed_calls = [call for call in calls if call is best or call.owner is CodeOwner.USER]
    for call in listed_calls[:_MAX_LISTED]:
        if call.file:
            lines.append(f'  File "{call.file.path}", line {call.line}, in {call.function}')
        else:
            lines.append(f"  {call.text}")
        if text := source_line(call):
            lines.append(f"    {text}")
    return lines
