"""The demo holds what the tutorial says that it holds."""

import json

import pytest

from tbdesk import load
from tests.support import wire
from tests.support.commands import tbdesk

RELEASED_RUNS = {"adamw/seed0", "adamw/seed1", "lion/seed0", "lion/seed1", "sgd/seed0", "sgd/fp16"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    wire.write(folder / "sgd/seed0", wire.scalars(range(9), "stale"), "events.out.tfevents.1.host.demo")
    assert tbdesk("demo", "--out", folder).returncode == 0
    return folder


@pytest.fixture(scope="module")
def logs(demo):
    return load(demo)


def test_the_runs_learn_and_replace_an_earlier_demo(logs):
    frame = logs.scalars()
    accuracy = frame[(frame["tag"] == "eval/accuracy") & frame["run"].isin(RELEASED_RUNS)].groupby("run")["value"]
    assert len(accuracy) == len(RELEASED_RUNS)
    assert accuracy.first().max() < 0.6 < 0.8 < accuracy.max().min()
    assert set(frame[frame["value"].isna()]["run"]) == {"sgd/fp16", "sgd/deep"}
    assert "stale" not in set(frame["tag"])
    assert set(logs.embeddings(step=1200)["spiral"]) == {"A", "B", "C"}


def test_no_run_will_raise_an_alert_as_stalled(demo):
    runs = json.loads(tbdesk("info", demo, "--json").stdout)["runs"]
    assert {run["status"] for run in runs.values()} == {"idle"}


def test_the_learning_rate_matters_most_in_the_sweep(logs):
    with pytest.warns(UserWarning, match="1 run failed"):
        ranking = logs.importance("eval/accuracy")
    assert list(ranking["hparam"][:2]) == ["lr", "weight_decay"]


def test_one_layer_goes_wrong_first(demo):
    alerts = map(json.loads, tbdesk("watch", demo / "sgd/deep", "--once", "--json").stdout.splitlines())
    first = min(alerts, key=lambda alert: alert["step"])
    assert (first["tag"], first["step"]) == ("grad_norm/layer6", 560)


def test_one_stage_of_the_pipeline_is_slow(logs):
    assert logs.batches()["batch"].tolist() == list(range(1, 61))
    assert logs.pipeline_ops().set_index("id")["mean_cpu_user"].idxmax() == 2


def test_one_rank_is_the_straggler(demo):
    done = tbdesk("trace", demo / "traces", "--ranks")
    assert "Rank 5 is the straggler" in done.stdout
    assert done.stderr == ""


def test_the_cluster_has_a_week_of_jobs(demo):
    usage = json.loads(tbdesk("jobs", demo / "cluster", "--usage-by", "account", "--per", "day", "--json").stdout)
    assert len({row["period"] for row in usage["usage"]}) == 7
    assert usage["longest_waits"][0]["queuing_s"] > 24 * 3600
