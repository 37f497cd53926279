"""Builds Trackio's runs from their rows, whether those come from a database or from the inbox."""

import math
from array import array
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.following.names import as_name, as_one_word
from tbdesk.features.trackers.media import ImageFile, ListedMedia, LoggedHistogram
from tbdesk.features.trackers.model import SystemMetrics
from tbdesk.features.trackers.trackio.values import logged_values, seconds_at
from tbdesk.formats.configs.flattening import flattened
from tbdesk.formats.growing import GrowingSegment
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Note, Problem
from tbdesk.model.run import HParams, Kind, RunPart
from tbdesk.model.text import in_quotes, listed
from tbdesk.model.tracking import TrackedRun

MAX_STEP = 2**63 - 1
_MAX_PENDING_POINTS = 250_000
_MAX_TAGS_IN_A_NOTE = 5


class RunIdentity(NamedTuple):
    path: str
    """The database, or the folder of the inbox."""
    folder: str
    """The folder that holds `media`."""
    project: str
    id: str
    """It is empty in old versions, which have only names."""
    name: str


class TrackioRun:
    def __init__(self, identity: RunIdentity) -> None:
        self.identity = identity
        self.has_changed = True
        self._last_step = -1
        self.messages: list[str] = []
        self.unshown_tags: dict[str, None] = {}
        self._media = ListedMedia()
        self._segment = GrowingSegment(identity.path, self._media)
        self._system = GrowingSegment(identity.path)
        self._pending: defaultdict[tuple[str, Kind | None], list[Any]] = defaultdict(list)
        """A step, a time and a value for each point. System metrics have no kind."""
        self._hparams: HParams = {}
        self._group = ""
        self._start_time = 0.0

    def set_config(self, config: dict[str, Any]) -> None:
        """Keys that start with `_` are Trackio's own."""
        self.messages = []
        settings = {key: value for key, value in config.items() if not key.startswith("_")}
        self._hparams = flattened(settings, "", self.messages)
        self._group = as_name(config.get("_Group"))
        created = seconds_at(as_name(config.get("_Created")))
        self._start_time = 0.0 if math.isnan(created) else created
        self.has_changed = True

    def add_metrics(self, step: int | None, wall_time: float, metrics: dict[str, Any]) -> None:
        """A row without a step gets the next one."""
        step = min(self._last_step + 1, MAX_STEP) if step is None else step
        self._last_step, self.has_changed = step, True
        for tag, value in logged_values(metrics):
            if isinstance(value, float):
                self._pending[tag, Kind.SCALAR] += step, wall_time, value
            elif not self._add_media(tag, step, wall_time, value):
                self.unshown_tags[as_name(tag)] = None

    def add_system_metrics(self, wall_time: float, metrics: dict[str, Any]) -> None:
        self.has_changed = True
        for key, value in logged_values(metrics):
            if isinstance(value, float):
                self._pending[key, None] += 0, wall_time, value

    def _add_media(self, tag: str, step: int, wall_time: float, value: Any) -> bool:
        """Returns False if tbdesk does not show such a value."""
        values = [self._media_value(item) for item in value] if isinstance(value, list) else [self._media_value(value)]
        for kind, media in filter(None, values):
            self._pending[tag, kind] += step, wall_time, self._media.add(media)
        return all(values)

    def _media_value(self, value: Any) -> tuple[Kind, ImageFile | LoggedHistogram | str] | None:
        match value:
            case str():
                return Kind.TEXT, value
            case {"_type": "trackio.markdown", "_value": str(text)}:
                return Kind.TEXT, text
            case {"_type": "trackio.image", "file_path": str(path)}:
                return Kind.IMAGE, ImageFile(self.identity.folder, f"media/{path}", as_name(value.get("caption")))
            case {"_type": "trackio.histogram", "bins": edges, "values": counts}:
                with suppress(TypeError, OverflowError):  # Arrays take a quarter of the memory of lists.
                    edges, counts = array("d", edges), array("d", counts)
                return Kind.HISTOGRAM, LoggedHistogram(edges, counts)
        return None

    def store_pending(self) -> Pausable[None]:
        pending, self._pending = self._pending, defaultdict(list)
        for (key, kind), numbers in pending.items():
            tag, steps, times, values = as_name(key), numbers[::3], numbers[1::3], numbers[2::3]
            if kind is None:
                self._system.append(tag, steps, times, np.array(values))
            elif kind is Kind.SCALAR:
                self._segment.append(tag, steps, times, np.array(values))
            else:
                self._segment.append_media(tag, kind, steps, times, values)
            yield

    def part(self) -> RunPart:
        _, _, project, run_id, name = self.identity
        tracked = TrackedRun("Trackio", run_id, name, group=self._group, project=project, start_time=self._start_time)
        readings = self._system.segment().scalars
        extras = (SystemMetrics(readings),) if readings else ()
        return RunPart("trackio", (self._segment.segment(self._hparams),), extras=extras, tracked=tracked)


class TrackioRuns:
    def __init__(self, has_inbox: bool) -> None:
        self._runs: dict[str, TrackioRun] = {}
        self._by_identity: dict[RunIdentity, TrackioRun] = {}
        self._seen_rows: set[str] | None = set() if has_inbox else None
        self._pending_points = 0

    def names(self) -> list[str]:
        return list(self._runs)

    def run(self, identity: RunIdentity) -> TrackioRun:
        if identity not in self._by_identity:
            name = f"{as_one_word(identity.project)}/{as_one_word(identity.id or identity.name)}"
            self._by_identity[identity] = self._runs.get(name) or self._runs.setdefault(name, TrackioRun(identity))
        return self._by_identity[identity]

    def is_new_row(self, log_id: Any, size: int) -> bool:
        """The dashboard copies the inbox's rows into the database before it deletes them. `size` counts the values."""
        self._pending_points += size
        if self._seen_rows is None or not (row_id := as_name(log_id)):
            return True
        is_new = row_id not in self._seen_rows
        self._seen_rows.add(row_id)
        return is_new

    def pause(self, results: ReadResults) -> Pausable[None]:
        """Call this after each row. Now and then, it shows what has been read so far."""
        if self._pending_points >= _MAX_PENDING_POINTS:
            yield from self._show_changes(results)
        yield

    def _show_changes(self, results: ReadResults) -> Pausable[None]:
        self._pending_points = 0
        for name, run in self._runs.items():
            if run.has_changed:
                yield from run.store_pending()
                results.put(name, run.part())
                run.has_changed = False

    def show(self, results: ReadResults) -> Pausable[None]:
        yield from self._show_changes(results)
        for run in self._runs.values():
            path, name = run.identity.path, run.identity.name
            results.problems += [Problem(path, f"hyperparameters of “{name}”: {text}") for text in run.messages]
            if run.unshown_tags:
                tags = listed(run.unshown_tags, _MAX_TAGS_IN_A_NOTE, in_quotes)
                results.notes.append(Note(path, f"“{name}” has values of a kind that tbdesk does not show: {tags}"))
