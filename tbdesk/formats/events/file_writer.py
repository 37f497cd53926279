"""Writes one event file."""

import itertools
import os
import socket
import time
from typing import Protocol

from tbdesk.formats.events.messages import Event
from tbdesk.formats.tfrecord.appending import Appender
from tbdesk.formats.tfrecord.records import Closing

FLUSH_SECONDS = 1.0

_serial_numbers = itertools.count()


class Message(Protocol):
    def SerializeToString(self) -> bytes: ...


class EventFileWriter(Closing):
    """Threads and child processes may share it."""

    def __init__(
        self, logdir: str | os.PathLike[str], *, flush_secs: float = FLUSH_SECONDS, filename_suffix: str = ""
    ) -> None:
        self._logdir = os.fspath(logdir)
        os.makedirs(self._logdir, exist_ok=True)
        name = (
            f"events.out.tfevents.{int(time.time()):010d}.{socket.gethostname()}.{os.getpid()}.{next(_serial_numbers)}"
        )
        self._appender = Appender(os.path.join(self._logdir, name + filename_suffix), flush_secs)
        self.add_event(Event(wall_time=time.time(), file_version="brain.Event:2"))
        self.flush()

    def get_logdir(self) -> str:
        return self._logdir

    def add_event(self, event: Message) -> None:
        """Takes our Event, or TensorBoard's, TensorFlow's or tensorboardX's, and stores it as it is."""
        if getattr(getattr(event, "DESCRIPTOR", None), "name", None) != "Event":
            raise TypeError(f"expected an Event, not {type(event).__name__}")
        self._appender.append(event.SerializeToString())

    def flush(self) -> None:
        self._appender.flush()

    def close(self) -> None:
        self._appender.close()
