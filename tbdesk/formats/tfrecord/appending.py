"""Appends records to a file from any number of threads and processes, flushing in the background."""

import atexit
import io
import os
import sys
import threading
import time

from tbdesk.formats.tfrecord.framing import framed
from tbdesk.model.problem import reason
from tbdesk.storage.sharing import open_to_append

_BUFFER_LIMIT = 1 << 20

_unflushed: set["Appender"] = set()
_exiting = threading.Event()


class Appender:
    """Each flush is one write in append mode, of whole records, so those of different processes never mix."""

    def __init__(self, path: str, flush_seconds: float, shared: bool = False) -> None:
        self.path = os.path.abspath(path)
        self._flush_seconds = flush_seconds
        self._file: io.FileIO | None = open_to_append(self.path)
        self._begin(shared or _is_child_process())

    def _begin(self, write_through: bool) -> None:
        # A child process ends without running exit handlers, so it must not buffer records.
        self._write_through = write_through
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._pending = bytearray()
        self._failure: OSError | None = None
        self._flusher_running = False

    def __reduce__(self) -> tuple[type["Appender"], tuple[str, float, bool]]:
        if self._file is None:
            raise ValueError(f"the writer of {self.path} is closed")
        self.flush()
        return Appender, (self.path, self._flush_seconds, True)

    def append(self, payload: bytes) -> None:
        """Raises the error of an earlier flush in the background, if that failed. The record is still kept."""
        record = framed(payload)
        with self._lock_of_this_process():
            if self._file is None:
                raise ValueError(f"the writer of {self.path} is closed")
            self._pending += record
            _unflushed.add(self)
            if self._failure or self._write_through or _exiting.is_set() or len(self._pending) >= _BUFFER_LIMIT:
                self.flush()
            elif not self._flusher_running:
                self._start_flusher()

    def flush(self) -> None:
        """What cannot be written stays pending, so a record that a full disk cut short is completed later."""
        with self._lock_of_this_process():
            # Swap the buffer out first, so that Ctrl+C or a signal handler that flushes cannot write it twice.
            taken = bytearray()
            taken, self._pending = self._pending, taken
            rest = memoryview(taken)
            try:
                while self._file and rest:
                    rest = rest[self._file.write(rest) :]
            except OSError as error:
                self._pending[:0] = rest
                error.filename = self.path
                self._failure = error
                raise
            self._failure = None
            if not self._pending:
                _unflushed.discard(self)

    def sync(self) -> None:
        """Flushes, and waits until the data is on the disk."""
        with self._lock_of_this_process():
            self.flush()
            if self._file:
                os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._lock_of_this_process():
            try:
                self.flush()
            finally:
                _unflushed.discard(self)
                file, self._file = self._file, None
                if file:
                    file.close()

    def _lock_of_this_process(self) -> threading.RLock:
        if self._pid != os.getpid():
            self._begin(write_through=True)  # After a fork, only the parent writes the pending records.
        return self._lock

    def _start_flusher(self) -> None:
        try:
            threading.Thread(target=self._flush_later, name="tbdesk-flush", daemon=True).start()
        except RuntimeError:  # The interpreter is exiting.
            self.flush()
        else:
            self._flusher_running = True

    def _flush_later(self) -> None:
        time.sleep(self._flush_seconds)
        with self._lock:
            self._flusher_running = False
            try:
                self.flush()
            except OSError:
                return  # The next call tries again, and raises the error.


def _is_child_process() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is not None and multiprocessing.parent_process() is not None


@atexit.register
def _flush_all() -> None:
    _exiting.set()  # Other exit handlers may still log.
    for appender in list(_unflushed):
        try:
            appender.flush()
        except OSError as error:
            print(f"tbdesk: the last records could not be written to {appender.path}: {reason(error)}", file=sys.stderr)
