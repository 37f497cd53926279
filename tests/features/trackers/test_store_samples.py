"""What the real MLflow, Trackio and DVCLive wrote, against the values that were handed to them."""

import json
import shutil

import pytest

import tbdesk
from tbdesk.features.trackers.model import SystemMetrics
from tbdesk.model.run import Kind
from tests.support import wire
from tests.support.places import SAMPLES, needs_samples
from tests.support.reading import snapshot_of
from tests.support.systems import IS_WINDOWS
from tests.support.tracker_stores import TRACKERS, copied, files_below, messages, points_of, run_named, write

NAMES = ("mlflow-files-3", "mlflow-sqlite-3", "trackio-0.47", "trackio-0.5", "trackio-wal", "trackio-inbox", "dvclive")
OLDER = [
    pytest.param(SAMPLES / "trackers" / name, marks=needs_samples) for name in ("mlflow-files-2", "mlflow-sqlite-2")
]
STORES = {"mlflow-files-3": "mlruns", "mlflow-sqlite-3": "mlflow.db", "trackio-inbox": "trackio/inbox"}
STORES |= {"trackio-0.47": "trackio", "trackio-wal": "trackio/vision.db"}


def check(snapshot, sample):
    expected = json.loads((sample / "expected.json").read_text())["runs"]
    assert len(snapshot.runs) == len(expected)
    for name, facts in expected.items():
        run = run_named(snapshot, name)
        is_mlflow = "experiment" in facts
        assert {key: str(value) if is_mlflow else value for key, value in run.hparams.items()} == facts["hparams"]
        assert run.scalar_tags == {*facts["scalars"], *facts.get("summary_only", ())}
        for tag, series in facts["scalars"].items():
            points = [[step, value if abs(value) < 1e999 else str(value)] for step, value in points_of(run, tag)]
            assert (len(points), points[0], points[-1]) == (series["count"], series["first"], series["last"])
            assert [point for point in points if isinstance(point[1], str)] == series.get("not_finite", [])
        for tag, media in facts.get("media", {}).items():
            assert run.segments[0].series[tag, Kind(media["kind"])].steps.tolist() == media["steps"]
        assert run.tracked.state == (facts["state"] if facts.get("state_recorded", True) else None)
        assert run.tracked.project == facts.get("experiment", facts.get("project", ""))
        assert run.tracked.parent == facts.get("parent", "")
        assert run.tracked.id == facts.get("id", run.tracked.id)
    killed = [name for name, facts in expected.items() if "id" in facts and facts["state"] in ("killed", "running")]
    assert sorted(message.split("“")[1].split("”")[0] for message in messages(snapshot)) == sorted(killed)


@pytest.mark.parametrize("sample", [*(TRACKERS / name for name in NAMES), *OLDER], ids=lambda path: path.name)
def test_every_value_and_no_trace_left(sample, tmp_path):
    folder = shutil.copytree(sample, tmp_path / ("a #1" if IS_WINDOWS else "a #1?") / "50%")
    before = files_below(tmp_path)
    check(snapshot_of(tmp_path), folder)
    assert files_below(tmp_path) == before


@pytest.mark.parametrize("name", STORES)
def test_a_store_by_itself(name, tmp_path):
    check(snapshot_of(copied(name, tmp_path) / STORES[name]), TRACKERS / name)


@pytest.mark.parametrize(
    ("place", "names"),
    [
        ("mlflow-files-3/mlruns/224940025573736638", ["diverged", "orphaned"]),
        ("mlflow-files-3/mlruns/215967368816108142/a43209cb316d473185494ce28bf69125", ["trial-1"]),
        ("mlflow-files-3/mlruns/.trash", []),
        ("trackio-0.5/trackio", ["vision/baseline", "vision/diverged"]),
        ("trackio-inbox/trackio/inbox/e6a07130810444a0", ["vision/baseline"]),
        ("dvclive/dvclive", ["dvclive"]),
    ],
)
def test_a_part_by_itself(place, names):
    assert tbdesk.load(TRACKERS / place).runs == names


def test_what_describes_a_run():
    search = run_named(snapshot_of(TRACKERS / "mlflow-files-3"), "mlruns/vision/search")
    assert repr(search.hparams) == repr(
        {"amp": True, "batch_size": 32, "lr": 0.001, "model/depth": 4, "optimizer": "adam"}
    )
    stored = snapshot_of(TRACKERS / "mlflow-sqlite-3")
    assert run_named(stored, "mlflow/vision/search").hparams == search.hparams
    assert run_named(stored, "search").tracked.tags == search.tracked.tags == ("owner=team",)
    assert run_named(stored, "trial-1").tracked.group == "search"
    baseline = run_named(snapshot_of(TRACKERS / "trackio-0.47"), "baseline")
    (system,) = [extra for extra in baseline.extras if isinstance(extra, SystemMetrics)]
    assert baseline.tracked.group == "sweep" and system.readings["gpu/0/utilization"].values.tolist() == [55]
    assert baseline.segments[0].scalars["train/loss"].wall_times[0] == 1798507519.861959
    dvclive = run_named(snapshot_of(TRACKERS / "dvclive"), "dvclive")
    assert points_of(dvclive, "best") == [(19, 0.5)]
    assert dvclive.segments[0].scalars["train/accuracy"].wall_times[-1] == 1798507553.476


def all_in(folder):
    for name in NAMES:
        shutil.copytree(TRACKERS / name, folder / name)
    return folder


def contents(path):
    logs = tbdesk.load(path)
    frames = logs.scalars(), logs.hparams(), logs.images(), logs.histograms(), logs.text()
    return logs.runs, sorted(problem.message for problem in logs.problems), [frame.to_csv() for frame in frames]


def test_media():
    logs = tbdesk.load(*(TRACKERS / name for name in ("mlflow-files-3", "mlflow-sqlite-3", "trackio-0.47", "dvclive")))
    images = logs.images()
    assert list(zip(images["tag"], images["step"], strict=True)) == [("samples/one", 3)] * 3 + [
        ("samples", 2),
        ("samples", 6),
    ]
    assert all(data.startswith(b"\x89PNG") for data in images["data"])
    assert logs.histograms()["count"].tolist() == [2, 4, 10, 19, 33, 25, 5, 2]
    assert logs.text()["text"].tolist() == ["warm-up"] * 3


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_in_an_archive(kind, tmp_path):
    folder = all_in(tmp_path / "logs")
    assert contents(shutil.make_archive(tmp_path / "sent", kind, folder)) == contents(folder)


@pytest.mark.parametrize("kind", ["asyncssh", "mock s3"])
def test_on_another_machine(kind, serve):
    server = serve(kind)
    folder = all_in(server.folder)
    assert contents(server.url) == contents(folder)
    check(snapshot_of(f"{server.url}/trackio-wal/trackio/vision.db"), folder / "trackio-wal")


def test_trackio_in_its_default_place(tmp_path):
    shutil.copytree(TRACKERS / "trackio-0.5", tmp_path / "home/.cache/huggingface")
    wire.write(tmp_path / "home/.cache/other", wire.scalar(1))
    check(snapshot_of(tmp_path / "home"), TRACKERS / "trackio-0.5")
    check(snapshot_of(shutil.make_archive(tmp_path / "sent", "zip", tmp_path / "home")), TRACKERS / "trackio-0.5")


def test_other_logs_inside_keep_their_names(tmp_path):
    run = "mlflow-files-3/mlruns/215967368816108142/b9ebc46254254328869da69872b7fe44"
    places = [f"{run}/artifacts/tensorboard_logs/train", f"{run}/tb", "dvclive/dvclive/tb", "dvclive/dvclive/plots/tb"]
    places += ["trackio-inbox/trackio/tb"]
    all_in(tmp_path)
    for place in places:
        wire.write(tmp_path / place, wire.scalar(1))
    write(tmp_path / run / "artifacts/metrics.csv", "step,loss\n1,0.5\n2,0.4\n")
    wire.write(tmp_path / run / "artifacts/.git", wire.scalar(1))
    before = tbdesk.load(TRACKERS).runs
    assert set(tbdesk.load(tmp_path).runs) - set(before) == {*places, f"{run}/artifacts"}
    wire.write(tmp_path / "dvclive/results/diverged", wire.scalar(1))
    (merged,) = snapshot_of(tmp_path / "dvclive/results/diverged").runs
    assert merged.name == "." and merged.scalar_tags == {"loss", "train/loss", "train/accuracy"}


@pytest.mark.parametrize("pattern", ["dvclive/dvclive/plots/metrics/train/loss.tsv", "trackio-inbox/**/*.jsonl"])
def test_a_single_text_file_is_still_a_table(pattern):
    (path,) = TRACKERS.glob(pattern)
    assert tbdesk.load(path).runs == ["."]
