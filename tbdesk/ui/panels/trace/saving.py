"""What "Save data" writes for any chart of a trace: its spans."""

from typing import BinaryIO

from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.panels.trace.state import TraceState


def spans_writer(state: TraceState) -> DataWriter:
    traces = [(state.name, state.trace)] if state.trace else []

    def write(suffix: str, file: BinaryIO, report: Report) -> None:
        from tbdesk.tables.frames import write_frame
        from tbdesk.tables.trace_frames import spans_frame

        write_frame(spans_frame(traces), suffix, file)

    return write
