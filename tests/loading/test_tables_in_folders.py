"""Which files of a folder are tables of metrics, and what their runs are called."""

import json
import shutil

import pytest

import tbdesk
from tests.support import wire
from tests.support.places import DATA
from tests.support.reading import snapshot_of
from tests.support.tables import csv_text, curves_of, json_lines, written

TABLE = "epoch,loss\n1,0.5\n2,0.25\n"


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        (["a/log.txt", "b/anything.dat"], ["a", "b"]),
        (["adam.csv", "sgd_0.1.csv"], ["adam", "sgd_0.1"]),
        (["log.1", "log.2"], ["log.1", "log.2"]),
        (["a/metrics.csv", "a/results.csv"], ["a"]),
        (["a/metrics.csv", "a/history.csv"], ["a", "a/history"]),
        (["a/progress.csv", "a/progress.txt"], ["a"]),
    ],
)
def test_names_of_runs(tmp_path, files, runs):
    for name in files:
        written(tmp_path, name, TABLE)
    assert tbdesk.load(tmp_path).runs == runs


def test_a_folder_and_a_table_in_it_may_both_be_open(tmp_path):
    assert len(tbdesk.load(tmp_path, written(tmp_path, "a.csv", TABLE)).scalars()) == 2


def test_a_table_of_any_name_adds_to_event_files(tmp_path):
    wire.write(tmp_path, wire.scalars(range(2), "loss"))
    written(tmp_path, "log.jsonl", json_lines({"step": step, "loss": 9, "wer": 5} for step in range(2)))
    assert curves_of(tbdesk.load(tmp_path)) == {"loss": [(0, 0), (1, 1)], "wer": [(0, 5), (1, 5)]}


@pytest.mark.parametrize("run", [".", "runs/Jan05_10-30-00_node"])
def test_a_trainers_state_adds_to_its_event_files(tmp_path, run):
    wire.write(tmp_path / run, wire.scalars(range(2), "train/loss"))
    shutil.copy(DATA / "frameworks/trainer-default/checkpoint-40/trainer_state.json", tmp_path)
    logs = tbdesk.load(tmp_path)
    assert logs.runs == [run] and len(logs.scalars(tags="^train/loss$")) == 2
    assert len(logs.scalars(tags="^train/grad_norm$")) == 20


def test_rays_results_have_the_metrics_that_its_csv_lacks(tmp_path):
    rows = [{"loss": 1, "training_iteration": n, "time_this_iter_s": 2} for n in (1, 2)]
    written(tmp_path, "progress.csv", csv_text(",".join(rows[0]), [row.values() for row in rows]))
    written(tmp_path, "result.json", json_lines([rows[0], rows[1] | {"late": 7}]))
    written(tmp_path, "params.json", "{}")
    logs = tbdesk.load(tmp_path)
    assert (curves_of(logs)["ray/tune/late"], len(curves_of(logs)["ray/tune/loss"]), logs.notes) == ([(2, 7)], 2, [])


@pytest.mark.parametrize("name", ["metrics.csv", "wide.csv", "wide.jsonl"])
def test_a_very_long_header(tmp_path, name):
    names = [*(f"grad_norm/{'layer.' * 60}{n}" for n in range(1999)), "step"]
    rows = [[0.5] * 1999 + [step] for step in range(3)]
    as_json = json_lines(dict(zip(names, row, strict=True)) for row in rows)
    written(tmp_path, name, as_json if name.endswith("jsonl") else csv_text(",".join(names), rows))
    (run,) = snapshot_of(tmp_path).runs
    assert (len(run.scalar_tags), run.points) == (1999, 3 * 1999)


@pytest.mark.parametrize(
    "text",
    [
        "Epoch\tAverageEpRet\tTotalEnvInteracts\n0\t20.5\t4000\n1\t31.5\t8000\n",
        "Learning Rate\tTrain Loss\tValid Acc.\t\n0.1\t1.9\t40.2\t\n0.1\t1.4\t52.0\t\n",
        "timestamp\tstep\tloss\n1700000000123\t0\t2.5\n1700000001123\t1\t2.4\n",
        "num_updates,objective\n100,1.5\n200,1.25\n",
        "round,client,val_acc\n1,a,0.5\n1,b,0.4\n2,a,0.6\n2,b,0.5\n",
        json_lines({"Loss/loss": 2 / n, "Progress/tick": n, "timestamp": 1.7e9 + n} for n in (1, 2, 3)),
        json_lines({"_step": n, "_runtime": 1.5 * n, "objective": 2 / n} for n in (1, 2, 3)),
    ],
)
def test_logs_of_other_programs_are_found(tmp_path, text):
    written(tmp_path, "out.txt", text)
    logs = tbdesk.load(tmp_path)
    assert len(logs.scalars()) >= 2 and not logs.problems


COUNT = range(1, 40)
NOT_LOGS = {
    "labels.csv": csv_text("id,label", [(n, n % 3) for n in COUNT]),
    "iris.csv": csv_text("sepal_length,sepal_width,species", [(n / 7, n / 9, "ab"[n // 20]) for n in COUNT]),
    "sensor.csv": csv_text("index,temperature,humidity", [(n, n / 7, n / 9) for n in COUNT]),
    "motion.csv": csv_text(",acc_x,acc_y,acc_z", [(n, n / 7, n / 9, n / 3) for n in COUNT]),
    "boxes.csv": csv_text("image_id,frame,x,y,label", [(n, n, n / 7, n / 9, "car") for n in COUNT]),
    "chat.jsonl": json_lines({"id": n, "prompt": f"Question {n}", "reward": n / 7} for n in COUNT),
    "coco.json": json.dumps(
        {"info": {"year": 2017}, "images": [{"id": n, "width": 640, "file_name": f"{n}.jpg"} for n in COUNT]}
    ),
    "detections.json": json.dumps([{"image_id": n, "bbox": [1, 2, 3, 4], "score": n / 50} for n in COUNT]),
    "vocab.json": json.dumps({f"word{n}": n for n in range(9000)} | {"step": 9000, "loss": 9001}),
    "tokenizer.json": json.dumps(
        {"version": "1.0", "added_tokens": [{"id": n, "content": f"<{n}>", "special": True} for n in COUNT]}, indent=2
    ),
    "settings.json": json.dumps(
        {"lr": 0.1, "epochs": 90, "lr_steps": [30, 60], "loss_weights": [1, 0.5], "a": 1, "b": 2, "c": 3}, indent=2
    ),
    "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {"a": {"version": "1.0.0"}}}, indent=2),
    "pip.log": "".join(f"Collecting package{n}, version {n}.0\n  Downloading it, {n} kB\n" for n in COUNT),
}
NOT_LOGS_IN_FOLDERS = {
    "README.txt": "Our results\n\n" + TABLE,
    "claims.csv": csv_text("id,cont1,loss", [(n, n / 7, n * 1.5) for n in COUNT]),
    "payments.csv": csv_text("step,type,amount,name_orig", [(n // 9, "CASH", n / 7, f"C{n}") for n in COUNT]),
    "prices.csv": csv_text("date,open,close,return", [(f"2024-01-{n % 28 + 1:02}", n, n, n / 7) for n in COUNT]),
    "orbit.csv": csv_text("epoch,lat,lon", [(1700000000 + n, n / 7, n / 9) for n in COUNT]),
    "tracks.csv": csv_text("frame,x,y", [(n, n / 7, n / 9) for n in COUNT]),
    "comparison.csv": "model,accuracy,f1\na,0.9,0.8\nb,0.8,0.7\n",
    "all_results.json": json.dumps({"epoch": 3, "eval_loss": 0.5}),
    "grid.json": json.dumps({"lr": [0.1, 0.01], "epochs": [10, 20], "batch_size": [32, 64]}),
}


@pytest.mark.parametrize("name", [*NOT_LOGS, *NOT_LOGS_IN_FOLDERS])
def test_other_files_give_no_runs(tmp_path, name):
    path = written(tmp_path, name, (NOT_LOGS | NOT_LOGS_IN_FOLDERS)[name])
    snapshot = snapshot_of(tmp_path)
    assert not (snapshot.runs or snapshot.problems)
    if name in NOT_LOGS:
        assert not snapshot_of(path).runs


def test_tables_of_jobs_and_gpu_logs_stay_what_they_are(tmp_path):
    written(
        tmp_path, "jobs.csv", csv_text("job_id,submit_time,duration,epochs,loss", [(n, n, 9, n, 0.5) for n in COUNT])
    )
    rows = [(f"2024/03/01 09:15:{n:02}.000", 0, f"{n} %", f"{n} MiB") for n in COUNT]
    written(tmp_path, "gpu.csv", csv_text("timestamp, index, utilization.gpu [%], memory.used [MiB]", rows))
    for path in (tmp_path, *tmp_path.iterdir()):
        assert snapshot_of(path).sources[0].kinds == {"jobs"}


@pytest.mark.parametrize(("jobs", "runs"), [(["job-1"], ["."]), (["job-1", "job-2"], ["job-1", "job-2"])])
def test_the_output_and_error_output_of_a_job_are_one_run(tmp_path, jobs, runs):
    for job in jobs:
        for suffix, tag in (("out", "loss"), ("err", "lr")):
            (tmp_path / f"{job}.{suffix}").write_text("".join(f"step {step} {tag} 0.{step}5\n" for step in range(9)))
    points = tbdesk.load(tmp_path).scalars().groupby(["run", "tag"], observed=True).size()
    assert points.to_dict() == {(run, tag): 9 for run in runs for tag in ("loss", "lr")}


def test_a_link_that_leads_nowhere_is_named(tmp_path):
    (tmp_path / "runs").symlink_to(tmp_path / "gone")
    assert list(snapshot_of(tmp_path).sources[0].search_stats.skipped) == ["runs"]


def test_a_trainers_state_that_spans_several_launches_is_named_in_a_note():
    (note,) = [note for note in tbdesk.load(DATA / "frameworks/trainer").notes if "trainer_state.json" in note]
    assert "left out, as it spans the 3 launches" in note
