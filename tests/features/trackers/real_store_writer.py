"""Logs with a real tracker, in its own environment: `real_store_writer.py TRACKER FOLDER`. Imports nothing of tbdesk.

It logs STEPS steps, prints a line, and waits for one. Then it logs as many again, and ends the run.
"""

import math
import os
import sys

STEPS = 150
PARAMS = {"lr": 3e-05, "layers": 4, "amp": True, "optimizer": "adam"}


def values_at(step):
    return {"train/loss": {7: math.nan, 8: math.inf, 9: -math.inf}.get(step, 1 / (step + 3)), "accuracy": step / 7}


def steps():
    yield from range(STEPS)
    print("halfway", flush=True)
    sys.stdin.readline()
    yield from range(STEPS, 2 * STEPS)


def picture():
    from PIL import Image

    return Image.new("RGB", (4, 4), "red")


def with_mlflow(uri):
    os.environ["MLFLOW_ALLOW_FILE_STORE"] = "true"
    import mlflow

    mlflow.set_tracking_uri(uri)
    mlflow.set_experiment("study")
    with mlflow.start_run(run_name="removed") as removed:
        mlflow.log_metric("accuracy", 1)
    mlflow.delete_run(removed.info.run_id)
    with mlflow.start_run(run_name="search"), mlflow.start_run(run_name="live", nested=True, tags={"owner": "ada"}):
        mlflow.log_params(PARAMS)
        for step in steps():
            mlflow.log_metrics(values_at(step), step)
        mlflow.log_image(picture(), key="samples/one", step=3, synchronous=True)


def with_trackio(folder, mode):
    os.environ |= {"TRACKIO_DIR": folder, "TRACKIO_STORAGE_MODE": mode}
    import trackio

    trackio.init("study", name="live", group="sweep", config=PARAMS, embed=False)
    for step in steps():
        trackio.log(values_at(step), step)
    trackio.log({"samples/one": trackio.Image(picture())}, 3)
    trackio.finish()


def with_dvclive():
    from dvclive import Live

    with Live("live", save_dvc_exp=False, dvcyaml=None) as live:
        live.log_params(PARAMS)
        for _ in steps():
            for tag, value in values_at(live.step).items():
                live.log_metric(tag, value)
            live.next_step()
        live.log_image("samples/one/3.png", picture())


if __name__ == "__main__":
    tracker, place = sys.argv[1:]
    os.chdir(place)
    {
        "mlflow-files": lambda: with_mlflow(f"{place}/mlruns"),
        "mlflow-sqlite": lambda: with_mlflow(f"sqlite:///{place}/mlflow.db"),
        "trackio": lambda: with_trackio(f"{place}/trackio", "sqlite"),
        "trackio-inbox": lambda: with_trackio(f"{place}/trackio", "jsonl"),
        "dvclive": with_dvclive,
    }[tracker]()
