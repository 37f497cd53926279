"""W&B logs: `wandb_runs.py write FOLDER ROWS`, or `wandb_runs.py tbdesk|datastore FOLDER` to time reading them.

`write` and `datastore` run in the environment of wandb 0.21. Imports are not timed.
"""

import json
import math
import random
import sys
import time
from collections import defaultdict
from pathlib import Path

KEYS = [f"{part}/{name}" for part in ("train", "val") for name in ("loss", "accuracy", "precision", "recall", "norm")]


def write(folder, rows):
    import wandb

    noise = random.Random(0).random
    with wandb.init(dir=folder, name="long") as run:
        for _ in range(int(rows)):
            run.log({key: noise() for key in KEYS})


def written_sweep(folder, runs):
    """Each run has 200 rows with their summaries, as new writers log them, and some system metrics and output."""
    from tests.support import wandb_logs as logs
    from tests.support.wire import START

    done = folder.with_suffix(".done")
    if not done.exists():
        noise = random.Random(0).random
        for number in range(runs):
            config = {"seed": number % 5, "lr": number // 5 * 1e-5, "model": {"layers": number // 5 % 4}}
            records = [logs.start(f"run-{number}", config, f"group-{number // 5}")]
            for step in range(200):
                values = {key: noise() for key in KEYS[:5]}
                records += [logs.summary(values), logs.row(step, values)]
                if step % 20 == 0:
                    readings = {"cpu": 100 * noise(), "proc.memory.rssMB": 900 + step, "gpu.0.gpu": 100 * noise()}
                    records += [logs.readings(readings, START + step), logs.printed(f"step {step}\n")]
            path = logs.write(folder, [*records, logs.finish()], f"{number:08}")
            for name in ("files/output.log", "files/requirements.txt", "logs/debug.log"):
                (path.parent / name).parent.mkdir(exist_ok=True)
                (path.parent / name).write_text("text\n")
        done.touch()
    return folder


def with_tbdesk(folder):
    import tbdesk.features.trackers.wandb.log_file  # noqa: F401
    from tbdesk.feature_spec import readers_of
    from tbdesk.features.registry import FEATURES
    from tbdesk.loading.session import Session

    session = Session(readers_of(FEATURES), uses_cache=False)
    start = time.perf_counter()
    session.open([folder])
    (run,) = session.finish().runs
    seconds = time.perf_counter() - start
    return seconds, [value for block in run.segments[0].scalars.values() for value in block.values]


def with_datastore(folder):
    from wandb.proto.wandb_internal_pb2 import Record
    from wandb.sdk.internal.datastore import DataStore

    (path,) = Path(folder).glob("wandb/offline*/*.wandb")
    start = time.perf_counter()
    store, columns = DataStore(), defaultdict(list)
    store.open_for_scan(str(path))
    while (data := store.scan_data()) is not None:
        record = Record.FromString(data)
        if record.HasField("history"):
            for item in record.history.item:
                columns[item.key or ".".join(item.nested_key)].append(json.loads(item.value_json))
    seconds = time.perf_counter() - start
    return seconds, [value for key in KEYS for value in columns[key]]


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(*sys.argv[2:])
    else:
        seconds, values = {"tbdesk": with_tbdesk, "datastore": with_datastore}[sys.argv[1]](sys.argv[2])
        print(seconds, len(values), math.fsum(values))
