"""Writing logs that tbdesk and TensorBoard both read. Needs no Qt, pandas or TensorFlow."""

from tbdesk.formats.events.file_writer import EventFileWriter
from tbdesk.formats.events.messages import Event, Summary
from tbdesk.formats.events.summary_writer import SummaryWriter
from tbdesk.formats.tfrecord.records import RecordReader, RecordWriter

__all__ = ["Event", "EventFileWriter", "RecordReader", "RecordWriter", "Summary", "SummaryWriter"]
