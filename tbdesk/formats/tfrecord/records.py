"""Writing and reading plain records, for scripts."""

import os
from collections.abc import Iterator
from types import TracebackType
from typing import BinaryIO, Self

from tbdesk import kernel
from tbdesk.formats.tfrecord.framing import framed
from tbdesk.formats.tfrecord.stream import RecordStream
from tbdesk.model.problem import Problem
from tbdesk.storage import volumes
from tbdesk.storage.window import FileWindow


class Closing:
    """Makes a writer a context manager."""

    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()


class RecordWriter(Closing):
    def __init__(self, file: str | os.PathLike[str] | BinaryIO) -> None:
        """A path is created or emptied. A binary file is written from its current position. `close` closes either."""
        self._file = open(file, "wb") if isinstance(file, str | os.PathLike) else file  # noqa: SIM115

    def write(self, data: bytes) -> None:
        rest = memoryview(framed(bytes(memoryview(data))))
        # An unbuffered file may write only a part.
        while (count := self._file.write(rest)) is not None and count < len(rest):
            rest = rest[count:]

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()


class RecordReader:
    """Iterating gives the payload of each valid record. Iterating again gives those written since.

    If the file has been replaced by a different one, or a hole in it filled, it is read again from the top, and
    `restarts` goes up by one. The file is open only while an iteration is under way.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.restarts = 0
        self._path = os.fspath(path)
        self._stream = RecordStream(kernel.default())

    @property
    def problems(self) -> list[Problem]:
        """The damage that was skipped. An unfinished last record is not damage."""
        return self._stream.problems(self._path)

    def __iter__(self) -> Iterator[bytes]:
        with volumes.open_file(self._path) as file, FileWindow(file, volumes.status(self._path).size) as window:
            if not self._stream.still_applies(window):
                self._stream = RecordStream(kernel.default())
                self.restarts += 1
            records = self._stream.read(window)
            try:
                for _, payload in records:
                    yield payload
            finally:
                records.close()  # The file must still be open, as the stream notes where it stopped.
