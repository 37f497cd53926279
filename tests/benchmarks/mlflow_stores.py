"""Writes MLflow's two stores, and times reading them: `mlflow_stores.py tbdesk|mlflow STORE`. Imports are not timed."""

import os
import random
import sys
import time
from contextlib import closing

TAGS = ("train/loss", "train/accuracy", "val/loss", "val/accuracy", "lr")
PARAMS = 10


def written_store(folder, kind, runs, steps):
    """Returns the path of a store of `kind` "files" or "sqlite", which MLflow itself can read too."""
    store = folder / f"mlflow-{kind}-{runs}x{steps}" / ("mlruns" if kind == "files" else "mlflow.db")
    done = store.parent.with_suffix(".done")
    if not done.exists():
        store.parent.mkdir(parents=True, exist_ok=True)
        (_write_files if kind == "files" else _write_database)(store, runs, steps)
        done.touch()
    return store


def _points(number, steps):
    noise = random.Random(number).random
    return [(tag, noise(), 1_700_000_000_000 + 37 * step, step) for step in range(steps) for tag in TAGS]


def _write_files(store, runs, steps):
    from tests.support.tracker_stores import TRACKERS, run_id, write

    experiment, sample = "215967368816108142", "b9ebc46254254328869da69872b7fe44"
    source = TRACKERS / "mlflow-files-3/mlruns" / experiment
    write(store / experiment / "meta.yaml", (source / "meta.yaml").read_text())
    for number in range(1, runs + 1):
        folder = store / experiment / run_id(number).replace("0", "a", 1)
        meta = (source / sample / "meta.yaml").read_text().replace(sample, folder.name)
        write(folder / "meta.yaml", meta.replace("search", f"run-{number}"))
        (folder / "artifacts").mkdir(exist_ok=True)
        for tag in (source / sample / "tags").iterdir():
            write(folder / "tags" / tag.name, tag.read_text())
        for index in range(PARAMS):
            write(folder / f"params/setting{index}", str(number % (index + 2)))
        points = _points(number, steps)
        for index, tag in enumerate(TAGS):
            lines = (f"{at} {value} {step}\n" for _, value, at, step in points[index :: len(TAGS)])
            write(folder / "metrics" / tag, "".join(lines))


def _write_database(store, runs, steps):
    import sqlite3

    from tests.support.tracker_stores import MLFLOW_DB, run_id

    store.write_bytes(MLFLOW_DB.read_bytes())
    with closing(sqlite3.connect(store)) as database, database:
        database.executescript(
            """DELETE FROM runs; DELETE FROM metrics; DELETE FROM latest_metrics; DELETE FROM params; DELETE FROM tags;
            PRAGMA page_size = 4096; VACUUM; PRAGMA cache_size = -500000"""
        )
        for number in range(1, runs + 1):
            run = run_id(number)
            database.execute(
                """INSERT INTO runs (run_uuid, name, experiment_id, status, start_time, lifecycle_stage, user_id)
                VALUES (?, ?, 1, 'FINISHED', 1700000000000, 'active', 'user')""",
                (run, f"run-{number}"),
            )
            params = [(f"setting{index}", str(number % (index + 2)), run) for index in range(PARAMS)]
            database.executemany("INSERT INTO params (key, value, run_uuid) VALUES (?, ?, ?)", params)
            tags = [(f"mlflow.tag{index}", "value", run) for index in range(5)]
            database.executemany("INSERT INTO tags (key, value, run_uuid) VALUES (?, ?, ?)", tags)
            database.executemany(
                "INSERT INTO metrics (key, value, timestamp, step, run_uuid) VALUES (?, ?, ?, ?, ?)",
                [(*point, run) for point in _points(number, steps)],
            )


def with_tbdesk(store):
    import tbdesk.features.trackers.databases.store
    import tbdesk.features.trackers.mlflow.run_folder  # noqa: F401
    from tbdesk.feature_spec import readers_of
    from tbdesk.features.registry import FEATURES
    from tbdesk.loading.session import Session

    session = Session(readers_of(FEATURES), uses_cache=False)
    start = time.perf_counter()
    session.open([store])
    runs = session.finish().runs
    seconds = time.perf_counter() - start
    return seconds, [value for run in runs for block in run.segments[0].scalars.values() for value in block.values]


def with_mlflow(store):
    """Connecting and finding the runs are not timed."""
    os.environ["MLFLOW_ALLOW_FILE_STORE"] = "true"
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{store}" if store.endswith(".db") else store)
    runs = client.search_runs([client.get_experiment_by_name("vision").experiment_id])
    seconds, values = 0, []
    for run in runs:
        for tag in TAGS:
            start = time.perf_counter()
            history = client.get_metric_history(run.info.run_id, tag)
            seconds += time.perf_counter() - start
            values += [metric.value for metric in history]
    return seconds, values


if __name__ == "__main__":
    import math

    seconds, values = {"tbdesk": with_tbdesk, "mlflow": with_mlflow}[sys.argv[1]](sys.argv[2])
    print(seconds, len(values), math.fsum(values))
