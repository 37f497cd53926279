"""Writes the files of MLflow, Trackio and DVCLive quickly, with the tables that the real packages made."""

import json
import math
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from functools import cache

from tests.support.places import DATA
from tests.support.reading import session_on

TRACKERS = DATA / "trackers"
MLFLOW_DB, TRACKIO_DB = TRACKERS / "mlflow-sqlite-3/mlflow.db", TRACKERS / "trackio-0.47/trackio/vision.db"


def copied(sample, tmp_path):
    return shutil.copytree(TRACKERS / sample, tmp_path / sample)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def run_id(number):
    return f"{number:08x}" * 4


def mlflow_folder(store, number=1, name="run", status=3, experiment="7"):
    """Returns the run's folder."""
    write(store / experiment / "meta.yaml", f"experiment_id: '{experiment}'\nlifecycle_stage: active\nname: study\n")
    folder = store / experiment / run_id(number)
    fields = f"experiment_id: '{experiment}'\nlifecycle_stage: active\nrun_id: '{run_id(number)}'\nrun_name: {name}\n"
    write(folder / "meta.yaml", f"{fields}start_time: {int(time.time() * 1000)}\nstatus: {status}\n")
    write(folder / "tags/mlflow.runName", name)
    return folder


@cache
def _definitions(sample, tables):
    with closing(sqlite3.connect(f"{sample.as_uri()}?immutable=1", uri=True)) as source:
        return [sql for name, sql in source.execute("SELECT name, sql FROM sqlite_master") if name in tables]


def _new_database(path, definitions, journal):
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=0)
    connection.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = {journal}; {';'.join(definitions)}")
    return connection


def mlflow_database(path, names=("run",)):
    """Returns a connection. The runs are numbered from 1."""
    tables = ("experiments", "runs", "params", "tags", "metrics")
    with _new_database(path, _definitions(MLFLOW_DB, tables), "DELETE") as connection:
        connection.execute("INSERT INTO experiments (experiment_id, name) VALUES (7, 'study')")
        connection.executemany(
            "INSERT INTO runs (run_uuid, name, experiment_id, status, lifecycle_stage) VALUES (?, ?, 7, ?, 'active')",
            [(run_id(number), name, "FINISHED") for number, name in enumerate(names, 1)],
        )
    return connection


def log_to_mlflow(connection, points):
    """Takes a run's number, a tag, a step and a value for each point. Their times are all different."""
    (start,) = connection.execute("SELECT coalesce(max(timestamp), 0) + 1 FROM metrics").fetchone()
    largest = sys.float_info.max
    rows = [
        (
            run_id(number),
            tag,
            step,
            0 if math.isnan(value) else max(-largest, min(value, largest)),
            math.isnan(value),
            at,
        )
        for at, (number, tag, step, value) in enumerate(points, start)
    ]
    with connection:
        connection.executemany(
            "INSERT INTO metrics (run_uuid, key, step, value, is_nan, timestamp) VALUES (?, ?, ?, ?, ?, ?)", rows
        )


def trackio_database(path):
    return _new_database(path, _definitions(TRACKIO_DB, ("metrics", "configs", "system_metrics")), "WAL")


def log_to_trackio(connection, rows, name="run"):
    """Takes a step and an object for each row."""
    with connection:
        connection.executemany(
            "INSERT INTO metrics (run_id, run_name, timestamp, step, metrics, log_id) VALUES (?, ?, ?, ?, ?, ?)",
            [
                (f"id-{name}", name, "2026-01-02T03:04:05+00:00", step, json.dumps(values).encode(), f"{name}-{step}")
                for step, values in rows
            ],
        )


def inbox_lines(rows, name="run", second=5):
    common = {"v": 1, "kind": "metric", "project": "vision", "run": name, "run_id": f"id-{name}"}
    common["timestamp"] = f"2026-01-02T03:04:{second:02}+00:00"
    records = (common | {"step": step, "metrics": values, "log_id": f"{name}-{step}"} for step, values in rows)
    return "".join(json.dumps(record) + "\n" for record in records)


def points_of(run, tag="loss"):
    blocks = [segment.scalars[tag] for segment in run.segments if tag in segment.scalars]
    return [point for block in blocks for point in zip(block.steps.tolist(), block.values.tolist(), strict=True)]


def run_named(snapshot, name):
    (run,) = [run for run in snapshot.runs if f"/{run.name}".endswith(f"/{name}")]
    return run


def messages(snapshot):
    return [problem.message for problem in snapshot.problems]


def files_below(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


class Refreshed:
    """A source that stays open. Calling it reads what has changed."""

    def __init__(self, path):
        self._session = session_on(path)
        self.first = self._session.finish()

    def __call__(self):
        self._session.refresh()
        return self._session.finish()
