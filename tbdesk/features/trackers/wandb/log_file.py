"""Follows one W&B log, and says what is damaged or missing in it."""

import time
from collections.abc import Callable
from typing import NamedTuple

from google.protobuf.message import DecodeError

from tbdesk import kernel
from tbdesk.features.trackers.wandb.framing import BLOCK_SIZE, IntactRecord, record_at
from tbdesk.features.trackers.wandb.launch import WandbLaunch
from tbdesk.features.trackers.wandb.reader import MAGIC
from tbdesk.formats.single_file import FileReading
from tbdesk.kernel.interface import Kernel, WandbKind
from tbdesk.model.problem import Note, Problem
from tbdesk.model.run import RunPart
from tbdesk.model.text import counted
from tbdesk.model.tracking import RunState
from tbdesk.storage import volumes
from tbdesk.storage.listing import Status
from tbdesk.storage.window import FileWindow

SILENCE_SECONDS = 30 * 60
"""Some writers save only whole blocks, so the log of a slow run may not change for many minutes."""
_HEADER_SIZE = len(MAGIC) + 1
_LATEST_VERSION = 1
_MAX_LISTED_LOSSES = 20
_SAMPLE_SIZE = 64


class _Loss(NamedTuple):
    start: int
    end: int
    cause: str


class WandbFileReader:
    """A FileReader, whose contents are a RunPart."""

    def __init__(
        self, path: str, run_id: str, engine: Kernel | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self._path, self._run_id = path, run_id
        self._engine = engine or kernel.default()
        self._clock = clock
        self._start_again()

    def _start_again(self) -> None:
        self._launch = WandbLaunch(self._path, self._run_id)
        self._part: RunPart | None = None
        self._position = 0
        self._status: Status | None = None
        """The file's status when it was last read to its end."""
        self._samples: dict[int, bytes] = {}
        """Bytes that were read, by offset. If they change, the file was replaced or has been repaired."""
        self._header_problem = ""
        self._losses: list[_Loss] = []
        self._unlisted_losses = 0
        self._end_of_last_loss = -1
        self._has_damaged_end = False

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        caught_up = True
        # On NFS, zeros may turn into data while the file's size and time stay the same.
        if status != self._status or self._losses or self._has_damaged_end:
            with volumes.open_file(self._path) as file, FileWindow(file, status.size) as window:
                if self._has_changed(window, status):
                    self._start_again()
                self._status = None
                caught_up = self._read_records(window, should_pause)
                places = 0, max(0, self._position - _SAMPLE_SIZE), *(loss.start for loss in self._losses)
                self._samples = {at: window.peek(at, min(_SAMPLE_SIZE, self._position - at)) for at in places}
            self._status = status if caught_up else None
        is_silent = caught_up and self._clock() - status.modified_ns / 1e9 > SILENCE_SECONDS
        state = self._launch.tracked.state or (RunState.KILLED if is_silent else RunState.RUNNING)
        part = self._part or self._launch.part()
        if part.tracked is None or part.tracked.state is not state:
            part = part._replace(tracked=self._launch.tracked._replace(state=state))
        self._part = part
        may_change = state is RunState.RUNNING or bool(self._losses) or self._has_damaged_end
        notes = tuple(Note(self._path, note) for note in self._launch.notes())
        return FileReading(part, self._problems(status.size, is_silent), self._position, caught_up, may_change, notes)

    def _has_changed(self, window: FileWindow, status: Status) -> bool:
        if self._status and status.size == self._status.size and status.identity != self._status.identity:
            return True
        return any(window.peek(at, len(sample)) != sample for at, sample in self._samples.items())

    def _read_records(self, window: FileWindow, should_pause: Callable[[], bool]) -> bool:
        """Returns whether it has reached the end."""
        if not self._position and not self._read_header(window):
            return True
        self._has_damaged_end = False
        while self._position < window.size:
            if not self._scan(window) and not self._read_one(window):
                break
            self._part = None
            self._launch.store_if_many_rows()
            if self._position < window.size and should_pause():
                return False
        return True

    def _read_header(self, window: FileWindow) -> bool:
        """The records have checksums of their own, so they are tried whatever the header says."""
        header = window.peek(0, _HEADER_SIZE)
        if len(header) < _HEADER_SIZE:
            return False
        if not header.startswith(MAGIC):
            self._header_problem = "it does not begin like a W&B log; any intact records in it are read"
        elif header[-1] > _LATEST_VERSION:
            self._header_problem = f"its format has the unknown version {header[-1]}, so values may be missing"
        self._position = _HEADER_SIZE
        return True

    def _scan(self, window: FileWindow) -> bool:
        """Lets the kernel read as far as it can. Returns whether it has read anything."""
        if self._position == self._end_of_last_loss:  # The kernel takes longer to start than to reject a record.
            return False
        start = self._position
        used, records, codes, values, names = self._engine.scan_wandb(window.view(start, 2 * BLOCK_SIZE), start)
        if not used:
            return False
        found = memoryview(records).cast("i")
        declined = [start + at for at, kind in zip(found[::3], found[1::3], strict=True) if kind == WandbKind.DECLINED]
        # Reading may fail, and is then tried again. So nothing is added until all has been read.
        declined_records = [record_at(window, offset) for offset in declined]
        self._launch.add_scanned(start, records, codes, values, names)
        for offset, record in zip(declined, declined_records, strict=True):
            if isinstance(record, IntactRecord):
                self._add(offset, record)
        self._position += used
        return True

    def _read_one(self, window: FileWindow) -> bool:
        """Reads one record, or passes over damage. Returns False at the end of what can be read for now."""
        record = record_at(window, self._position)
        if record is None or record.end is None:
            self._has_damaged_end = record is not None
            return False
        if isinstance(record, IntactRecord):
            self._add(self._position, record)
        else:
            self._note_loss(_Loss(self._position, record.end, record.cause))
        self._position = record.end
        return True

    def _add(self, offset: int, record: IntactRecord) -> None:
        try:
            self._launch.add_record(offset, record.payload)
        except DecodeError:
            self._note_loss(_Loss(offset, record.end, "not a valid record"))

    def _note_loss(self, loss: _Loss) -> None:
        if self._losses and self._losses[-1].end == loss.start:
            self._losses[-1] = self._losses[-1]._replace(end=loss.end)
        elif len(self._losses) < _MAX_LISTED_LOSSES:
            self._losses.append(loss)
        elif loss.start != self._end_of_last_loss:
            self._unlisted_losses += 1
        self._end_of_last_loss = loss.end

    def _problems(self, size: int, is_silent: bool) -> tuple[Problem, ...]:
        path, position = self._path, self._position
        problems = [Problem(path, self._header_problem, 0)] if self._header_problem else []
        for start, end, cause in self._losses:
            problems.append(Problem(path, f"bytes {start:,} to {end:,} are {cause}, and were skipped", start))
        if self._unlisted_losses:
            problems.append(Problem(path, f"{counted(self._unlisted_losses, 'more damaged place')} had to be skipped"))
        has_ended = self._launch.tracked.state is not None
        is_cut = is_silent and position < size and not self._has_damaged_end
        if self._has_damaged_end:
            problems.append(Problem(path, f"is damaged from byte {position:,} to its end", position))
        if is_silent and not has_ended:
            ending = f"inside the record at byte {position:,}" if is_cut else "without the run’s exit"
            message = f"it ends {ending}, so the run was killed or the copy is incomplete; its last points may be lost"
            problems.append(Problem(path, message, position))
        elif is_cut:
            problems.append(Problem(path, f"it ends inside the record at byte {position:,}", position))
        return (*problems, *(Problem(path, problem) for problem in self._launch.problems()))
