"""Writes one event file."""

import itertools
import os
import socket
import time
from contextlib import suppress
from typing import Protocol

from tbdesk.formats.events.messages import Event
from tbdesk.formats.tfrecord.appending import Appender
from tbdesk.formats.tfrecord.framing import framed
from tbdesk.formats.tfrecord.records import Closing

FLUSH_SECONDS = 1.0

_serial_numbers = itertools.count()


class Message(Protocol):
    def SerializeToString(self) -> bytes: ...


def new_file_name(suffix: str) -> str:
    writer = f"{socket.gethostname()}.{os.getpid()}.{next(_serial_numbers)}"
    return f"events.out.tfevents.{int(time.time()):010d}.{writer}{suffix}"


def open_event_file(path: str, flush_seconds: float, purge_step: int | None = None) -> Appender:
    """Several processes may share the file. Only the one that creates it writes its first records."""
    opening = [Event(wall_time=time.time(), file_version="brain.Event:2")]
    if purge_step is not None:
        opening.append(Event(wall_time=time.time(), step=int(purge_step), session_log={"status": "START"}))
    records = b"".join(framed(event.SerializeToString()) for event in opening)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with suppress(FileExistsError), open(path, "ab", opener=_exclusively) as file:
        file.write(records)
    return Appender(path, flush_seconds)


def _exclusively(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_EXCL, 0o666)


class EventFileWriter(Closing):
    """Writes events to a new file. Threads and child processes may share one writer."""

    def __init__(
        self,
        logdir: str | os.PathLike[str],
        max_queue_size: int = 10,
        flush_secs: float = FLUSH_SECONDS,
        filename_suffix: str = "",
    ) -> None:
        """`max_queue_size` is accepted as in tensorboardX, but has no effect: up to 1 MiB is buffered."""
        self._logdir = os.fspath(logdir)
        self._appender = open_event_file(os.path.join(self._logdir, new_file_name(filename_suffix)), flush_secs)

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
