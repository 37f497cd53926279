"""Follows the tables of one Trackio project."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tbdesk.features.trackers.databases.schema import Schema
from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.following.names import as_name
from tbdesk.features.trackers.trackio.runs import RunIdentity, TrackioRun, TrackioRuns
from tbdesk.features.trackers.trackio.values import json_object, seconds_at
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.model.text import counted, encodable
from tbdesk.storage import locations
from tbdesk.storage.sqlite.database import Database
from tbdesk.storage.sqlite.scanning import TableScan

_METRIC_COLUMNS = ("run_name", "metrics", "run_id", "timestamp", "log_id")


class TrackioTables:
    def __init__(self, path: str, schema: Schema, runs: TrackioRuns) -> None:
        self._path = path
        self._schema = schema
        self._runs = runs
        self._configs = self._scan_of_configs()
        self._metrics = schema.scan("metrics", (*_METRIC_COLUMNS, "step"), required=2)
        self._system = None
        if schema.columns("system_metrics"):
            self._system = schema.scan("system_metrics", _METRIC_COLUMNS, required=2)
        self._known_runs: dict[tuple[Any, Any], TrackioRun] = {}
        self._first_rows: dict[TrackioRun, tuple[int, Any]] = {}
        """The id of each run's first row of metrics, and the name in it."""
        self._bad_rows: Counter[str] = Counter()
        self._first_bad_rows: dict[str, int] = {}

    @staticmethod
    def recognises(schema: Schema) -> bool:
        return any("run_name" in schema.columns(table) for table in ("metrics", "configs"))

    def _scan_of_configs(self) -> TableScan | None:
        return self._schema.scan("configs", ("run_name", "config", "run_id"), required=2)

    def still_applies(self, database: Database) -> Pausable[bool]:
        """Trackio deletes and renames a run in place, which shows in the run's first row."""
        if not all(scan.still_applies(database) for scan in (self._metrics, self._system) if scan):
            return False
        names = TableScan("metrics", ("run_name",))
        for row_id, name in self._first_rows.values():
            if names.row_at(database, row_id) != (row_id, name):
                return False
            yield
        if self._configs and not self._configs.still_applies(database):  # A resumed run replaces its row.
            self._configs = self._scan_of_configs()
            del self._bad_rows["configs"]
        return True

    def read_new_rows(self, database: Database, results: ReadResults) -> Pausable[None]:
        for row_id, name, text, run_id in _new_rows(self._configs, database):
            if (config := json_object(text)) is None:
                self._note_bad_row("configs", row_id)
            else:
                self._run(run_id, name).set_config(config)
            yield
        for row_id, name, text, run_id, timestamp, log_id, step in _new_rows(self._metrics, database):
            run = self._run(run_id, name)
            self._first_rows.setdefault(run, (row_id, name))
            if (metrics := json_object(text)) is None or not (step is None or isinstance(step, int)):
                self._note_bad_row("metrics", row_id)
            elif self._runs.is_new_row(log_id, len(metrics)):
                run.add_metrics(step, seconds_at(as_name(timestamp)), metrics)
            yield from self._runs.pause(results)
        for row_id, name, text, run_id, timestamp, log_id in _new_rows(self._system, database):
            if (metrics := json_object(text)) is None:
                self._note_bad_row("system_metrics", row_id)
            elif self._runs.is_new_row(log_id, len(metrics)):
                self._run(run_id, name).add_system_metrics(seconds_at(as_name(timestamp)), metrics)
            yield from self._runs.pause(results)

    def _run(self, run_id: Any, name: Any) -> TrackioRun:
        if (run_id, name) not in self._known_runs:
            project = encodable(os.path.splitext(os.path.basename(self._path))[0])
            identity = RunIdentity(self._path, locations.parent(self._path), project, as_name(run_id), as_name(name))
            self._known_runs[run_id, name] = self._runs.run(identity)
        return self._known_runs[run_id, name]

    def _note_bad_row(self, table: str, row_id: int) -> None:
        self._bad_rows[table] += 1
        self._first_bad_rows.setdefault(table, row_id)

    def problems(self) -> list[Problem]:
        messages = [text for scan in (self._configs, self._metrics, self._system) if scan for text in scan.messages()]
        for table, count in self._bad_rows.items():
            place = f"{counted(count, 'row')} of the table “{table}”, from row {self._first_bad_rows[table]:,} on"
            messages.append(f"left out {place}: the JSON or the step is not valid")
        return [Problem(self._path, text) for text in (*self._schema.messages, *messages)]


def _new_rows(scan: TableScan | None, database: Database) -> Iterator[tuple[Any, ...]]:
    for columns in scan.new_rows(database) if scan else ():
        yield from zip(*columns, strict=True)
