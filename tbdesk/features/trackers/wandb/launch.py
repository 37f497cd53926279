"""Gathers what the records of one W&B log say about their run."""

import math
from typing import Any

import numpy as np

from tbdesk.features.trackers.model import SystemMetrics
from tbdesk.features.trackers.wandb.console import MAX_PAGES, PAGE_SIZE, ConsoleStream
from tbdesk.features.trackers.wandb.history import TIME, WandbHistory
from tbdesk.features.trackers.wandb.items import MAX_NAME_SIZE, NUMBER, contents_of
from tbdesk.features.trackers.wandb.rows import MAX_KEYS, RowPiece, WandbRows
from tbdesk.features.trackers.wandb.schema import parse, seconds_of
from tbdesk.features.trackers.wandb.settings import DefinedAxes, WandbConfig
from tbdesk.formats.growing import GrowingSegment
from tbdesk.kernel.interface import WandbKind
from tbdesk.model.run import RunPart
from tbdesk.model.text import decoded, in_quotes, listed
from tbdesk.model.tracking import RunState, SyncedEvents, TrackedRun

_STATES_BY_EXIT_CODE = {0: RunState.FINISHED, 255: RunState.KILLED}
_MAX_WAITING_CELLS = 1 << 18
_MAX_TAGS = 100
_MAX_EVENT_FOLDERS = 1000
_MAX_KEYS_IN_A_NOTE = 8


class WandbLaunch:
    def __init__(self, path: str, run_id: str) -> None:
        self.tracked = TrackedRun("W&B", run_id)
        """It has no state before the exit record."""
        self._path = path
        self._history = WandbHistory(path)
        self._config = WandbConfig()
        self._axes = DefinedAxes()
        self._system_rows = WandbRows()
        self._system = GrowingSegment(path)
        self._event_folders: dict[str, None] = {}
        self._event_files: set[str] = set()

    def add_scanned(self, start: int, records: bytes, codes: bytes, values: bytes, names: list[bytes]) -> None:
        """Takes the rows that `Kernel.scan_wandb` found from the offset `start`."""
        starts, kinds, sizes = np.frombuffer(records, np.int32).reshape(-1, 3).T
        offsets = starts.astype(np.int64) + start
        cell_kinds = np.repeat(kinds, sizes)
        for kind, rows in ((WandbKind.HISTORY, self._history.rows), (WandbKind.SYSTEM, self._system_rows)):
            if (is_row := kinds == kind).any():
                is_cell = cell_kinds == kind
                cells = np.frombuffer(codes, np.int32)[is_cell], np.frombuffer(values, np.float64)[is_cell]
                rows.add_piece(RowPiece(offsets[is_row], sizes[is_row], *cells), names)

    def add_record(self, offset: int, payload: bytes) -> None:
        """Raises DecodeError."""
        record = parse("Record", payload)
        match record.WhichOneof("kind"):
            case "row":
                self._history.add_row(offset, record.row)
            case "readings":
                time = seconds_of(record.readings.time) if record.readings.HasField("time") else math.nan
                self._system_rows.add_row(offset, [(TIME, time), *contents_of(record.readings.items).cells])
            case "output" | "raw_output" as kind:
                self._add_output(offset, getattr(record, kind), is_whole_line=kind == "output")
            case "config":
                self._config.change(record.config)
            case "definition":
                self._axes.define(record.definition)
            case "description":
                self._describe(record.description)
            case "event_folder" if len(self._event_folders) < _MAX_EVENT_FOLDERS:
                self._event_folders[_short_text(record.event_folder.path)] = None
                self._history.synced_from = min(self._history.synced_from, offset)
            case "saved":
                paths = (_short_text(file.path) for file in record.saved.files if b"tfevents" in file.path)
                self._event_files.update(path.replace("\\", "/").rpartition("/")[2] for path in paths)
            case "exit":
                self.tracked = self.tracked._replace(state=_STATES_BY_EXIT_CODE.get(record.exit.code, RunState.FAILED))

    def store_if_many_rows(self) -> None:
        """Call this only when every record before the reader's position has been added."""
        if self._history.rows.cell_count + self._system_rows.cell_count > _MAX_WAITING_CELLS:
            self._store_rows()

    def part(self) -> RunPart:
        self._store_rows()
        history = self._history
        segment = history.segment(self._config.hparams())
        extras: list[object] = []
        if readings := self._system.segment().scalars:
            extras.append(SystemMetrics(readings))
        if self._event_folders:
            times = self.tracked.start_time, history.last_time
            names = tuple(self._event_folders), frozenset(self._event_files), frozenset(history.copied_tags)
            extras.append(SyncedEvents(self._path, *names, *times))
        return RunPart(
            "wandb",
            (segment._replace(x_tags=self._axes.x_tags(segment.scalars)),),
            extras=tuple(extras),
            tracked=self.tracked,
            continues_steps=history.first_step == 0 and not history.copied_tags,
        )

    def problems(self) -> list[str]:
        problems = [f"its config is too large: {problem}" for problem in self._config.problems]
        if self._history.rows.has_too_many_keys or self._system_rows.has_too_many_keys:
            problems.append(f"it has over {MAX_KEYS:,} keys; the others are left out")
        return problems

    def notes(self) -> list[str]:
        notes = []
        if keys := sorted(self._history.left_out):
            names = listed(keys, _MAX_KEYS_IN_A_NOTE, in_quotes)
            notes.append(f"values of {names} are left out, as they are not numbers, histograms or images")
        if any(stream.page_count > MAX_PAGES for stream in self._history.media.console.values()):
            notes.append(f"only the last {MAX_PAGES * PAGE_SIZE >> 20} MiB of its console output are kept")
        return notes

    def _store_rows(self) -> None:
        self._history.store_rows()
        if self._system_rows.cell_count:
            table = self._system_rows.take()
            times = table.filled(TIME)
            for name, (rows, values) in table.columns.items():
                if name.startswith(NUMBER) and name != TIME:
                    self._system.append(decoded(name[1:]), np.zeros(len(rows), np.int64), times[rows], values)

    def _add_output(self, offset: int, output: Any, is_whole_line: bool) -> None:
        tag = "console/stdout" if output.is_stdout else "console/stderr"
        text = decoded(output.text)
        if is_whole_line and not text.endswith(("\n", "\r")):
            text += "\n"
        self._history.media.console.setdefault(tag, ConsoleStream()).add(text, offset, seconds_of(output.time))

    def _describe(self, description: Any) -> None:
        """The record is written again whenever the name or the tags change."""
        self._config.change(description.config)
        self.tracked = self.tracked._replace(
            name=_short_text(description.name) or self.tracked.name,
            group=_short_text(description.group),
            tags=tuple(map(_short_text, description.tags[:_MAX_TAGS])),
            project=_short_text(description.project),
            start_time=self.tracked.start_time or seconds_of(description.start),
        )


def _short_text(text: bytes) -> str:
    return decoded(text[:MAX_NAME_SIZE])
