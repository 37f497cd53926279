"""Writing logs that tbdesk and TensorBoard both read. Needs no Qt, pandas or TensorFlow."""

from tbdesk.features.debugger.formats.messages import (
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
from tbdesk.features.debugger.formats.writer import DebugEventsWriter
from tbdesk.features.debugger.model import TensorDebugMode
from tbdesk.formats.events.file_writer import EventFileWriter
from tbdesk.formats.events.messages import Event, Summary
from tbdesk.formats.events.summary_writer import SummaryWriter
from tbdesk.formats.tfrecord.records import RecordReader, RecordWriter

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
