import json
import shutil

import numpy as np
import pytest
from PIL import Image

import tbdesk as api
from tbdesk.demo.scheduling import write_schedules
from tbdesk.workspace.answers import AnswerStore
from tests.support.commands import tbdesk
from tests.support.jobs import FIGURES, JOB_DATA, TABLE, written
from tests.support.places import DATA

TABLE_WITH_UNKNOWN_COLUMN = TABLE.replace("submit_time", "arrived")


@pytest.fixture(scope="module")
def policies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policies")
    write_schedules(folder)
    written(folder / "fifo", "job_id,submit_time,duration\n0,0,5\n", "trace.csv")
    return folder


def test_the_comparison_agrees_with_pandas(policies):
    result = json.loads(tbdesk("jobs", policies, "--json", "--baseline", "pack").stdout)
    jobs = api.load(policies).jobs().groupby("policy")
    assert list(result["policies"]) == list(jobs.groups) == ["fifo", "pack", "srtf"]
    for name, policy_jobs in jobs:
        entry = result["policies"][name]
        assert sorted(policy_jobs["No"]) == list(range(10))
        assert (entry["p95_jct_s"], entry["median_queuing_s"]) == pytest.approx(
            (policy_jobs["JCT"].quantile(0.95), policy_jobs["queuing"].median())
        )
        assert entry["jct_ratio"] == pytest.approx(policy_jobs["JCT"].mean() / jobs["JCT"].mean()["pack"], abs=1e-6)
    assert result["policies"]["srtf"]["mean_jct_s"] < result["policies"]["fifo"]["mean_jct_s"] / 2
    assert "fifo (baseline)" in tbdesk("jobs", policies).stdout
    assert "ideal: no waiting" in tbdesk("jobs", policies / "fifo/trace.csv").stdout


def test_frames():
    logs = api.load(JOB_DATA / "iteration_variants", JOB_DATA / "memory", JOB_DATA / "gpu")
    steps = logs.iterations().query("No == 3")
    assert steps[["Step", "Duration", "Speed"]].iloc[0].tolist() == [0, 0.54, 185.2]
    assert steps["CumSpeed"].iloc[-1] == pytest.approx(1019.629886)
    assert (len(logs.memory()), logs.memory()["bytes"].max()) == (1314, 3414671872)
    assert sorted(set(logs.gpus()["gpu"])) == list("0123")
    assert logs.jobs().empty and "JCT" in logs.jobs()


def test_info_has_a_key_for_each_kind():
    result = json.loads(tbdesk("info", JOB_DATA, "--json").stdout)
    assert [len(result[kind]) for kind in ("jobs", "iterations", "memory", "gpu")] == [7, 10, 1, 1]


def test_columns_are_remembered_for_tables_with_that_header(tmp_path):
    first, second = (
        written(tmp_path / "a", TABLE_WITH_UNKNOWN_COLUMN),
        written(tmp_path / "b", TABLE_WITH_UNKNOWN_COLUMN),
    )
    assert api.load(first, columns={"submit": "arrived"}).jobs()["queuing"].mean() == 60
    for flags in ([], ["--column", "submit=nope"]):
        assert tbdesk("jobs", first, *flags).returncode == 1
    assert tbdesk("jobs", first, "--column", "colour=user").returncode == 2
    assert tbdesk("jobs", first, "--column", "submit=arrived").returncode == 0
    assert json.loads(tbdesk("jobs", second, "--json").stdout).items() >= FIGURES.items()
    assert len(api.load(second.parent).jobs()) == 5
    assert "no table has the column 'typo'" in tbdesk("jobs", first, "--column", "end=typo").stderr
    tbdesk("jobs", first, "--forget-columns")
    assert tbdesk("jobs", second).returncode == 1


def test_the_order_of_dates_is_remembered_for_that_file_only(tmp_path):
    first, second = (written(tmp_path, TABLE.replace("2024-03-01", "01/03/2024"), name) for name in "ab")
    assert tbdesk("jobs", first, "--dates", "day-first").returncode == 0
    assert api.load(first).jobs()["submitted_at"][0].month == 3
    assert tbdesk("jobs", second).returncode == 1


def test_stored_answers_of_each_version_open(fresh_settings, tmp_path):
    home = fresh_settings / "config/tbdesk"
    home.mkdir(parents=True)
    shutil.copy(DATA / "settings/tables-version-1.json", home / "tables.json")
    assert AnswerStore()().is_day_first("/logs/jobs.csv") is True
    assert api.load(written(tmp_path, "ticket,arrived,began,done\nx,1,3,7\n")).jobs()["JCT"].tolist() == [6]
    (home / "tables.json").write_text('{"version": 2}')
    assert (
        "could not be remembered"
        in tbdesk("jobs", written(tmp_path, TABLE_WITH_UNKNOWN_COLUMN), "--column", "submit=arrived").stderr
    )
    assert (home / "tables.json").read_text() == '{"version": 2}'


@pytest.mark.parametrize(
    ("panel", "title"),
    [("jobs", "CDF of JCT"), ("throughput", "Total"), ("memory", "Iteration mark"), ("cpu", "GPU power")],
)
def test_plot_draws_each_panel(tmp_path, panel, title):
    assert tbdesk("plot", JOB_DATA, "--panel", panel, "-o", tmp_path / "a.svg").returncode == 0
    assert title in (tmp_path / "a.svg").read_text()


def test_a_saved_timeline_has_grey_and_colours(policies, tmp_path):
    assert tbdesk("plot", policies, "--tags", "Timeline: fifo", "--dpi", 96, "-o", tmp_path / "a.png").returncode == 0
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB")).reshape(-1, 3)
    grey, orange = ((pixels == colour).all(axis=1).sum() for colour in ((0xC6, 0xCA, 0xD1), (0xE6, 0x9F, 0)))
    assert grey > 5 * orange > 5000
