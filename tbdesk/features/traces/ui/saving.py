"""Export Data writes the trace's spans, whichever chart of the trace it is used on."""

from typing import BinaryIO

from tbdesk.features.traces.ui.state import TraceState
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report


def spans_writer(state: TraceState) -> DataWriter:
    traces = [(state.name, state.trace)] if state.trace else []

    def write(suffix: str, file: BinaryIO, report: Report) -> None:
        from tbdesk.features.traces.frames import spans_frame
        from tbdesk.tables.frames import write_frame

        write_frame(spans_frame(traces), suffix, file)

    return write
