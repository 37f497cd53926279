"""Writing logs that tbdesk and TensorBoard both read. Needs no Qt, pandas or TensorFlow."""

from tbdesk.formats.events.file_writer import EventFileWriter
from tbdesk.formats.events.messages import Event, Summary
from tbdesk.formats.events.summary_writer import SummaryWriter
from tbdesk.formats.tfdbg.messages import (
    CodeLocation,
    DebugEvent,
    DebuggedDevice,
    DebuggedGraph,
    DebugMetadata,
    Execution,
    FileLineCol,
    GraphExecutionTrace,
    GraphOpCreation,
    SourceFile,
    StackFrameWithId,
    TensorProto,
)
from tbdesk.formats.tfdbg.writer import DebugEventsWriter
from tbdesk.formats.tfrecord.records import RecordReader, RecordWriter
from tbdesk.model.debug import TensorDebugMode

__all__ = [
    "CodeLocation",
    "DebugEvent",
    "DebugEventsWriter",
    "DebugMetadata",
    "DebuggedDevice",
    "DebuggedGraph",
    "Event",
    "EventFileWriter",
    "Execution",
    "FileLineCol",
    "GraphExecutionTrace",
    "GraphOpCreation",
    "RecordReader",
    "RecordWriter",
    "SourceFile",
    "StackFrameWithId",
    "Summary",
    "SummaryWriter",
    "TensorDebugMode",
    "TensorProto",
]
