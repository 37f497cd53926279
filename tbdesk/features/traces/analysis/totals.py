"""The three tables of totals that the window and the report show."""

from tbdesk.features.traces.analysis.trace import Totals, Trace
from tbdesk.features.traces.model import SpanRole


def totals_by_kind(trace: Trace, within: tuple[int, int]) -> tuple[Totals | None, ...]:
    """Returns the operators, the kernels and the communication, with None for what the whole trace lacks."""
    return (
        trace.totals(trace.host_roles, within, communication=False),
        trace.totals([SpanRole.KERNEL], within, communication=False) if len(trace.kernels) else None,
        trace.totals(tuple(SpanRole), within, communication=True) if trace.is_communication.any() else None,
    )
