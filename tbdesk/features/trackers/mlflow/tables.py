"""Follows the tables of MLflow's SQLite store."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tbdesk.features.trackers.databases.schema import Schema
from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.following.images import RunImages
from tbdesk.features.trackers.following.names import as_name, as_one_word
from tbdesk.features.trackers.media import ListedMedia
from tbdesk.features.trackers.mlflow import runs
from tbdesk.features.trackers.mlflow.artifacts import MAX_FOLDERS_PER_RUN, ArtifactSearch
from tbdesk.features.trackers.mlflow.points import METRIC_COLUMNS, PendingPoints
from tbdesk.features.trackers.mlflow.runs import Experiment, RunRecord
from tbdesk.formats.growing import GrowingSegment
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Note, Problem, reason
from tbdesk.model.run import HParams, RunPart
from tbdesk.model.text import counted, encodable
from tbdesk.model.tracking import RunState, TrackedRun
from tbdesk.storage import locations
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.sqlite.database import Database
from tbdesk.storage.sqlite.scanning import TableScan

_RUN_COLUMNS = ("run_uuid", "name", "experiment_id", "status", "start_time", "lifecycle_stage", "artifact_uri")
_PAIR_COLUMNS = ("run_uuid", "key", "value")
_MAX_PENDING_POINTS = 250_000


class _StoredRun:
    def __init__(self, path: str) -> None:
        media = ListedMedia()
        self.segment = GrowingSegment(path, media)
        self.images = RunImages(path, media)
        self.image_paths: list[str] = []
        self.params: dict[str, str] = {}
        self.hparams: HParams | None = None
        self.hparams_messages: list[str] = []
        self.image_messages: list[Problem | Note] = []
        self.shown: TrackedRun | None = None
        self.has_changed = False
        self.needs_image_search = True
        self.last_time = 0.0


class MlflowTables:
    """Metrics and parameters are only added, so only their new rows are read. The other tables change in place."""

    def __init__(self, path: str, schema: Schema) -> None:
        self._path = path
        self._schema = schema
        self._params = schema.scan("params", _PAIR_COLUMNS, required=3)
        self._metrics = schema.scan("metrics", METRIC_COLUMNS, required=3)
        self._small_scans: list[TableScan] = []
        self._pending = PendingPoints()
        self._runs: defaultdict[str, _StoredRun] = defaultdict(lambda: _StoredRun(path))
        self._records: dict[str, RunRecord] = {}
        self._experiments: dict[str, Experiment] = {}
        self._tags: dict[str, dict[str, str]] = {}
        self.names: list[str] = []
        """The names of the parts that are shown."""

    @staticmethod
    def recognises(schema: Schema) -> bool:
        return any("run_uuid" in schema.columns(table) for table in ("runs", "metrics"))

    def still_applies(self, database: Database) -> Pausable[bool]:
        yield
        return all(scan.still_applies(database) for scan in (self._params, self._metrics) if scan)

    def read_new_rows(self, database: Database, results: ReadResults) -> Pausable[None]:
        yield from self._read_small_tables(database)
        for columns in self._params.new_rows(database) if self._params else ():
            for _, run_id, key, value in zip(*columns, strict=True):
                run = self._runs[as_name(run_id)]
                run.params[as_name(key)] = as_name(value)
                run.hparams, run.has_changed = None, True
            yield
        for columns in self._metrics.new_rows(database) if self._metrics else ():
            if columns:
                self._pending.add(columns)
            yield
            if self._pending.size >= _MAX_PENDING_POINTS:
                yield from self._show_runs(results)

    def _read_small_tables(self, database: Database) -> Pausable[None]:
        scans: list[TableScan] = []

        def rows_of(table: str, columns: tuple[str, ...], required: int) -> Pausable[list[tuple[Any, ...]]]:
            rows: list[tuple[Any, ...]] = []
            if scan := self._schema.scan(table, columns, required):
                scans.append(scan)
                for batch in scan.new_rows(database):
                    rows += zip(*(map(as_name, column) for column in batch[1:]), strict=True)
                    yield
            return rows

        # Runs go first, so that the experiment and the first tags of each are seen.
        run_rows = yield from rows_of("runs", _RUN_COLUMNS, 1)
        experiments = yield from rows_of("experiments", ("experiment_id", "name", "lifecycle_stage"), 2)
        tag_rows = yield from rows_of("tags", _PAIR_COLUMNS, 3)
        self._records = {
            run_id: RunRecord(run_id, name, experiment, status, runs.seconds_of(start), stage == "deleted", uri)
            for run_id, name, experiment, status, start, stage, uri in run_rows
        }
        self._experiments = {key: Experiment(name, stage == "deleted") for key, name, stage in experiments}
        self._tags = {}
        for run_id, key, value in tag_rows:
            self._tags.setdefault(run_id, {})[key] = value
        self._small_scans = scans

    def show(self, results: ReadResults) -> Pausable[None]:
        """Touches no database, and so also gives what was read before an error."""
        yield from self._search_images()
        yield from self._show_runs(results)
        messages = [
            text for scan in (*self._small_scans, self._params, self._metrics) if scan for text in scan.messages()
        ]
        if self._pending.bad_rows:
            messages.append(f"left out {counted(self._pending.bad_rows, 'metric')} whose value or step is not a number")
        results.problems += [Problem(self._path, text) for text in (*self._schema.messages, *messages)]
        for record in self._visible_records():
            run = self._runs[record.id]
            if run.shown:
                about = f"hyperparameters of “{run.shown.name}”"
                results.problems += [Problem(self._path, f"{about}: {text}") for text in run.hparams_messages]
                runs.report_state(self._path, run.shown, run.last_time, results)
            results.problems += [message for message in run.image_messages if isinstance(message, Problem)]
            results.notes += [
                message for message in (*run.image_messages, *run.images.notes) if isinstance(message, Note)
            ]

    def _visible_records(self) -> Iterator[RunRecord]:
        for record in self._records.values():
            if not (record.is_deleted or self._experiments.get(record.experiment_id, Experiment()).is_deleted):
                yield record
        # Otherwise, points without a run belong to one that began after the table of runs was read.
        if not any(scan.table == "runs" and not scan.messages() for scan in self._small_scans):
            yield from [RunRecord(run_id) for run_id in self._runs if run_id not in self._records]

    def _search_images(self) -> Pausable[None]:
        folder = locations.parent(self._path)
        search = ArtifactSearch(folder)
        for record in self._visible_records():
            run = self._runs[record.id]
            is_live = record.state is RunState.RUNNING or (run.shown and run.shown.state is RunState.RUNNING)
            if not (run.needs_image_search or run.has_changed or is_live):
                continue
            run.needs_image_search, run.image_messages = False, []
            try:
                place = search.place_of(record)
                paths, is_complete = yield from search.images_in(place)
            except Unreachable:
                raise
            except OSError as error:
                run.image_messages = [Problem(self._path, f"the artifacts of “{record.name}”: {reason(error)}")]
                continue
            if not is_complete:
                message = f"only its first {MAX_FOLDERS_PER_RUN:,} folders were searched for images"
                run.image_messages = [Note(os.path.join(folder, place), message)]
            if paths != run.image_paths:
                run.image_paths, run.has_changed = paths, True
                run.images.replace(runs.artifact_images(folder, place, paths))
            yield

    def _show_runs(self, results: ReadResults) -> Pausable[None]:
        for run_id, tag, points in self._pending.take():
            run = self._runs[run_id]
            run.segment.append(tag, *points)
            run.has_changed = True
            yield
        store = encodable(os.path.splitext(os.path.basename(self._path))[0])
        shown_before = set(self.names)
        names = []
        for record in self._visible_records():
            run = self._runs[record.id]
            name = "/".join(map(as_one_word, (store, record.experiment_id or "0", record.id)))
            names.append(name)
            tracked = self._tracked_run(record)
            if run.has_changed or tracked != run.shown or name not in shown_before:
                results.put(name, self._part_of(run, tracked))
            yield
        self.names = names

    def _tracked_run(self, record: RunRecord) -> TrackedRun:
        tags = self._tags.get(record.id, {})
        parent = tags.get(runs.PARENT_TAG, "")
        if parent in self._records:
            parent = self._records[parent].name or self._tags.get(parent, {}).get(runs.NAME_TAG) or parent
        return runs.tracked_run(record, tags, self._experiments.get(record.experiment_id, Experiment()), parent)

    def _part_of(self, run: _StoredRun, tracked: TrackedRun) -> RunPart:
        if run.hparams is None:
            run.hparams_messages = []
            run.hparams = runs.hparams_of(run.params, run.hparams_messages)
        segment = run.images.added_to(run.segment.segment(run.hparams))
        run.shown, run.has_changed, run.last_time = tracked, False, segment.last_time
        return RunPart(runs.FORMAT, (segment,), tracked=tracked)
