"""MLflow's file store and DVCLive's folders: following, damage and odd files."""

import csv
import io
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tbdesk
from tbdesk.features.trackers.mlflow.runs import typed
from tbdesk.model.run import Kind
from tbdesk.storage import volumes
from tests.support import wire
from tests.support.media import png
from tests.support.reading import follow_until, only_run, snapshot_of
from tests.support.tracker_stores import Refreshed, messages, mlflow_folder, points_of, run_id, run_named, write
from tests.support.volumes import CountingDisk

POINTS = st.lists(
    st.tuples(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 99), st.floats()), min_size=1, max_size=30
)


def mlflow_file(folder):
    return write(mlflow_folder(folder) / "metrics/loss", ""), lambda step, value: f"1700000000123 {value} {step}\n"


def dvclive_file(folder):
    return write(folder / "live/plots/metrics/loss.tsv", "step\tloss\n"), lambda step, value: f"{step}\t{value}\n"


both = pytest.mark.parametrize("start", [mlflow_file, dvclive_file])


@both
@settings(max_examples=25)
@given(points=POINTS, cut=st.floats(0, 1), line_end=st.sampled_from(["\n", "\r\n"]))
def test_any_points_cut_anywhere(start, tmp_path_factory, points, cut, line_end):
    folder = tmp_path_factory.mktemp("logs")
    path, line = start(folder)
    data = "".join(line(*point) for point in points).replace("\n", line_end).encode()
    at = int(cut * len(data))
    wire.append(path, data[:at])
    refreshed = Refreshed(folder)
    wire.append(path, data[at:])
    snapshot = refreshed()
    assert (repr(points_of(snapshot.runs[0])), snapshot.problems, snapshot.notes) == (repr(points), (), ())


@both
def test_only_what_is_new_is_read(start, tmp_path):
    path, line = start(tmp_path)
    wire.append(path, "".join(line(step, step / 7) for step in range(30_000)).encode())
    with volumes.mount(tmp_path, disk := CountingDisk()):
        refreshed = Refreshed(tmp_path)
        disk.counts.clear()
        wire.append(path, line(30_000, 30_000 / 7).encode())
        assert points_of(refreshed().runs[0]) == [(step, step / 7) for step in range(30_001)]
    assert 0 < sum(disk.counts) < 1000


@both
def test_a_file_that_is_replaced_or_removed(start, tmp_path):
    path, line = start(tmp_path)
    header = path.read_text()
    write(path, header + line(0, 1.0) + line(1, 2.0))
    refreshed = Refreshed(tmp_path)
    for points in ([(0, 3.0)], [(0, 4.0), (1, 5.0), (2, 6.0)]):
        write(path, header + "".join(line(*point) for point in points))
        assert points_of(refreshed().runs[0]) == points


@both
def test_bad_and_cut_lines(start, tmp_path):
    path, line = start(tmp_path)
    wire.append(path, (line(10, 1.0) + "\0\0noise\n" + line(11, "abc") + line(12, 2.0) + line(13, 3.0)[:2]).encode())
    snapshot, first = snapshot_of(tmp_path), 2 + (start is dvclive_file)
    assert points_of(snapshot.runs[0]) == [(10, 1.0), (12, 2.0)]
    assert [message.split()[1] for message in messages(snapshot)] == [str(first), str(first + 1), str(first + 3)]
    assert "is cut off" in messages(snapshot)[-1] and {problem.path for problem in snapshot.problems} == {str(path)}


def test_a_step_that_lost_a_digit_is_not_a_point(tmp_path):
    path, line = mlflow_file(tmp_path)
    write(path, line(14, 1.0) + line(15, 2.0)[:-2])
    assert points_of(only_run(tmp_path)) == [(14, 1.0)]


def test_a_live_mlflow_run(tmp_path):
    folder = mlflow_folder(tmp_path, status=1)
    refreshed = Refreshed(tmp_path)
    assert (refreshed.first.runs[0].tracked.state, refreshed.first.problems) == ("running", ())
    write(folder / "params/lr", "3e-05")
    write(folder / "artifacts/images/a#b%step%4%timestamp%1700000000000%0f.png", png())
    mlflow_folder(tmp_path, name="1e-3", status=4)
    (run,) = refreshed().runs
    assert (run.name, run.key, run.tracked.state) == ("study/1e-3", refreshed.first.runs[0].key, "failed")
    assert run.hparams == {"lr": 3e-05} and run.segments[0].series["a/b", Kind.IMAGE].steps.tolist() == [4]
    write(folder / "meta.yaml", (folder / "meta.yaml").read_text().replace("active", "deleted"))
    assert not refreshed().runs


def test_runs_that_are_found_bit_by_bit_are_whole_and_not_live(tmp_path, timing, opened):
    for number in range(5):
        write(mlflow_folder(tmp_path, number, f"run{number}") / "metrics/deep/loss", "1 0.5 0\n")
    timing.update(search_report=0)
    snapshot = follow_until(opened(tmp_path), lambda snapshot: snapshot.runs and not snapshot.loading)
    assert [run.points for run in snapshot.runs] == [1] * 5 and not snapshot.live


def test_runs_with_one_name_and_old_files(tmp_path):
    for number in (1, 2):
        write(
            mlflow_folder(tmp_path, number, "'a long\n  name: é'") / "metrics/loss", "1500000000 0.5\n1500000001 0.4\n"
        )
    snapshot = snapshot_of(tmp_path)
    assert [run.name for run in snapshot.runs] == [f"study/0000000{number}/a long name: é" for number in (1, 2)]
    assert points_of(snapshot.runs[0]) == [(0, 0.5), (0, 0.4)]


@pytest.mark.parametrize("text", ["", "status: [", "[" * 100_000, "\0\0\0"], ids=len)
def test_a_damaged_meta_file_loses_no_points(text, tmp_path):
    path, line = mlflow_file(tmp_path)
    write(path, line(1, 2.0))
    write(path.parents[1] / "meta.yaml", text)
    snapshot = snapshot_of(tmp_path)
    assert points_of(run_named(snapshot, "run")) == [(1, 2.0)]
    assert [problem.path for problem in snapshot.problems] == [str(path.parents[1] / "meta.yaml")]


def test_nothing_outside_is_read(tmp_path):
    outside = mlflow_folder(tmp_path / "outside", 9, "secret")
    write(outside / "a.png", png())
    for number, parent in enumerate([f"../../outside/7/{run_id(9)}", str(outside), "link"]):
        folder = mlflow_folder(tmp_path / "opened", number, f"run{number}")
        write(folder / "tags/mlflow.parentRunId", parent)
    (folder.parent / "link").symlink_to(outside)
    (folder / "params").mkdir()
    (folder / "params/stolen").symlink_to(outside / "meta.yaml")
    (folder / "artifacts").mkdir()
    (folder / "artifacts/a.png").symlink_to(outside / "a.png")
    runs = [run_named(snapshot_of(tmp_path / "opened"), f"run{number}") for number in range(3)]
    assert not any(run.tracked.parent == "secret" or run.hparams or run.kinds for run in runs)
    write(folder / "tags/mlflow.parentRunId", run_id(0))
    assert only_run(folder).tracked.parent == run_id(0)


@given(st.integers(-(10**17), 10**17) | st.floats() | st.booleans() | st.none())
def test_parameters_get_their_type_back(value):
    assert repr(typed(str(value))) == repr(value)


@pytest.mark.parametrize("text", ["007", "12e45", "1_000", "1.2.3", "", "[1, 2]", "9" * 30, "٣"])
def test_parameters_that_stay_text(text):
    assert typed(text) == text


@settings(max_examples=25)
@given(st.lists(st.text('x"\t\né', min_size=1).map("x{}".format), min_size=1, max_size=5))
def test_any_dvclive_text(tmp_path_factory, texts):
    folder, table = tmp_path_factory.mktemp("logs"), io.StringIO()
    csv.writer(table, delimiter="\t", lineterminator="\n").writerows([("step", "note"), *enumerate(texts)])
    write(folder / "plots/metrics/note.tsv", table.getvalue())
    logs = tbdesk.load(folder)
    assert (logs.text()["text"].tolist(), logs.problems) == (texts, [])


def test_odd_dvclive_files(tmp_path):
    write(tmp_path / "plots/metrics/loss.tsv", "\ufeffstep\tloss\n0\t0.5\n1700000000000\t1\t0.25\n")
    write(tmp_path / "plots/metrics/step.tsv", "step\n3\n")
    write(tmp_path / "plots/metrics/timestamp.tsv", "step\ttimestamp\n3\tinf\n")
    write(tmp_path / "plots/metrics/done.tsv", "step\tdone\n3\tTrue\n")
    write(tmp_path / "params.yaml", "lr: 3e-05\nbad: [")
    write(tmp_path / "metrics.json", '{"loss": ')
    snapshot = snapshot_of(tmp_path)
    (run,) = snapshot.runs
    assert {tag: points_of(run, tag) for tag in run.scalar_tags} == {
        "loss": [(0, 0.5), (1, 0.25)],
        "step": [(3, 3.0)],
        "timestamp": [(3, math.inf)],
        "done": [(3, 1.0)],
    }
    assert run.hparams["lr"] == 3e-05 and len(snapshot.problems) == 2


@pytest.mark.parametrize(
    ("text", "points", "problems"),
    [
        ("loss\tstep\ttimestamp\tnote\n0.5\t1\t1700000000000\tgood\n", [(1, 0.5)], 0),
        ("step\tloss\t\n1\t0.5\t\n", [(1, 0.5)], 0),
        ("step\tloss\n0\tn/a\n1\t0.5\n", [(1, 0.5)], 1),
        ("step\tloss\n1\t0,5\n", [], 1),
        ("timestamp\tstep\n1700000000000\t1\n", [], 1),
    ],
    ids=range(5),
)
def test_edited_dvclive_files(tmp_path, text, points, problems):
    write(tmp_path / "plots/metrics/loss.tsv", text)
    snapshot = snapshot_of(tmp_path)
    assert (points_of(snapshot.runs[0]), len(snapshot.problems), snapshot.runs[0].kinds) == (points, problems, set())


def test_other_plots_are_not_dvclive(tmp_path):
    write(tmp_path / "plots/metrics/metrics.csv", "step,loss\n1,0.5\n2,0.4\n")
    assert only_run(tmp_path).name == "plots/metrics"
