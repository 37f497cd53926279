"""Usage, losses, time limits and waits, against a plain calculation with pandas."""

import json

import numpy as np
import pandas as pd
import pytest

import tbdesk as api
from tbdesk import cli
from tbdesk.charts.numbers import brief_duration
from tests.support.clusters import cluster_jobs, sacct_text
from tests.support.jobs import JOB_DATA, TABLE, written

HOUR = pd.Timedelta(hours=1)
JOBS = cluster_jobs(400, 70)
NOW = JOBS[["submit", "start", "end"]].max().max()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return written(tmp_path_factory.mktemp("cluster"), sacct_text(JOBS), "sacct.txt")


@pytest.fixture(scope="module")
def logs(path):
    return api.load(path)


def usage_with_pandas(jobs, by, per=None, low=pd.Timestamp.min, high=pd.Timestamp.max):
    rows = []
    for job in jobs.dropna(subset="start").fillna({"end": NOW}).itertuples():
        start, end = max(job.start, low), min(job.end, high)
        spans = [("", start, end)]
        if per:
            periods = pd.period_range(start, end, freq=per[0].upper())
            style = "%Y-%m" if per == "month" else "%Y-%m-%d"
            spans = [
                (f"{p.start_time:{style}}", max(start, p.start_time), min(end, (p + 1).start_time)) for p in periods
            ]
        for period, first, last in spans:
            if last > first or first == last == job.start == job.end:
                hours = (last - first) / HOUR
                rows.append((str(getattr(job, by)), period, 1, hours * job.gpus, hours * job.cpus))
    table = pd.DataFrame(rows, columns=["group", "period", "jobs", "gpu_hours", "cpu_hours"])
    return table.groupby(["group", "period"]).sum()


def assert_same_usage(found, expected):
    found = found.fillna({"period": ""}).set_index(["group", "period"]).sort_index()
    assert found.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(found[expected.columns], expected, atol=1e-6)


def printed(capsys, *arguments):
    assert cli.run(["jobs", *map(str, arguments)]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("by", "per"), [("account", None), ("user", "day"), ("qos", "week"), ("nodes", "month"), ("id", "day")]
)
def test_usage_agrees_with_pandas(logs, by, per):
    assert (JOBS["state"] == "RUNNING").any()
    assert_same_usage(logs.usage(by, per=per), usage_with_pandas(JOBS, by, per))


@pytest.mark.parametrize("per", [None, "day", "month"])
def test_a_range_of_dates_cuts_the_jobs_at_its_ends(path, capsys, per):
    flags = [
        "--since",
        "2024-01-20",
        "--until",
        "2024-02-29",
        "--filter",
        "qos == normal",
        *(["--per", per] if per else []),
    ]
    result = json.loads(printed(capsys, path, "--usage-by", "Partition", *flags, "--json"))
    low, high, jobs = pd.Timestamp("2024-01-20"), pd.Timestamp("2024-03-01"), JOBS.query("qos == 'normal'")
    assert_same_usage(pd.DataFrame(result["usage"]), usage_with_pandas(jobs, "partition", per, low, high))
    assert result["count"] == ((jobs["submit"] < high) & ~(jobs["end"] <= low)).sum()
    assert (result["usage"][0]["period"] is None) == (per is None)


def test_losses_time_limits_and_waits_agree_with_pandas(logs):
    ended = JOBS.dropna(subset="end")
    hours = (ended["end"] - ended["start"]) / HOUR
    outcomes = {"FAILED": "failed", "OUT_OF_MEMORY": "failed", "CANCELLED": "cancelled", "TIMEOUT": "timed out"}
    lost = (hours * ended["gpus"]).groupby([ended["account"], ended["state"].map(outcomes)]).sum()
    found = logs.usage("account", table="lost").set_index(["group", "outcome"])
    assert found["gpu_hours"].to_dict() == pytest.approx(lost.to_dict())
    whole = usage_with_pandas(JOBS, "account")["gpu_hours"]["vision", ""]
    assert found["percent"]["vision", "failed"] == pytest.approx(100 * lost["vision", "failed"] / whole)

    found = logs.usage("account", table="time_limits").set_index("group")
    assert found["asked_hours"].to_dict() == pytest.approx((ended.groupby("account")["limit"].sum() / 3600).to_dict())
    assert found["used_hours"].to_dict() == pytest.approx(hours.groupby(ended["account"]).sum().to_dict())
    percent = (hours * 360_000 / ended["limit"]).groupby(ended["account"]).median()
    assert found["median_used_percent"].to_dict() == pytest.approx(percent.to_dict())

    started = JOBS.dropna(subset="start")
    names = {0: "no GPU", 1: "1 GPU", 2: "2–4 GPUs", 4: "2–4 GPUs", 8: "5–8 GPUs", 16: "9–32 GPUs"}
    waits = (started["start"] - started["submit"]).dt.total_seconds()
    groups = waits.groupby([started["partition"], started["gpus"].map(names)])
    found = logs.usage("account", table="waits").set_index(["partition", "size"])
    for name, expected in (("median", groups.median()), ("mean", groups.mean()), ("p95", groups.quantile(0.95))):
        assert found[f"{name}_queuing_s"].to_dict() == pytest.approx(expected.to_dict())


def test_the_longest_waits_are_listed(path, capsys):
    longest = JOBS["id"][(JOBS["start"] - JOBS["submit"]).nlargest(5).index].astype(str).tolist()
    *lines, totals = printed(capsys, path).splitlines()[-6:]
    assert [line.split()[0] for line in lines] == longest
    for column in ("user", "account"):
        waits = (JOBS["start"] - JOBS["submit"]).groupby(JOBS[column]).agg(["sum", "count"]).nlargest(1, "sum")
        total = brief_duration(waits["sum"].iloc[0].total_seconds())
        assert f"in total is {waits.index[0]}: {total} for {waits['count'].iloc[0]} jobs." in totals
    result = json.loads(printed(capsys, path, "--usage-by", "user", "--json"))
    assert [entry["name"] for entry in result["longest_waits"]] == longest


def test_midnight_the_time_zone_and_the_capacity(tmp_path):
    rows = [("a", 2, "01 00:00", "03 00:00"), ("b", 0.5, "02 23:00", "04 00:00"), ("c", 1, "02 00:00", "02 00:00")]
    lines = (f"{user},{gpus}" + "".join(f",2024-03-{time}:00+08:00" for time in (a, a, b)) for user, gpus, a, b in rows)
    logs = api.load(written(tmp_path, "\n".join(["user,gpus,submit,start,end", *lines, ""])))
    table = logs.usage("user", per="day", gpu_capacity=4)
    assert table[["group", "period", "gpu_hours"]].to_numpy().tolist() == [
        ["a", "2024-03-01", 48],
        ["a", "2024-03-02", 48],
        ["b", "2024-03-02", 0.5],
        ["c", "2024-03-02", 0],
        ["b", "2024-03-03", 12],
    ]
    assert table["gpu_capacity_percent"].tolist()[::4] == [50, 12.5] and table["cpu_hours"].isna().all()
    assert logs.usage("user", since="2024-03-03")["group"].tolist() == ["b"]
    assert logs.usage("user", per="week", since="2030-01-01").empty


def test_a_log_without_dates_has_numbered_periods(tmp_path, capsys):
    path = written(tmp_path, "job_id,user,num_gpu,submit_time,duration\n1,,1,82800,7200\n")
    usage = api.load(path).usage("num_gpu", per="day")
    assert usage[["group", "period", "gpu_hours"]].to_numpy().tolist() == [["1", "day 1", 1], ["1", "day 2", 1]]
    assert cli.run(["jobs", str(path), "--since", "2024-01-01"]) == 1
    assert "no dates to choose from" in capsys.readouterr().err


def test_what_cannot_be_answered_is_said(tmp_path, capsys):
    path = written(tmp_path, TABLE + "6,ann,1,FAILED,2024-03-01 09:00:00,2024-03-01 09:00:00,2224-03-01 09:00:00\n")
    for flags, message in (
        (["--usage-by", "account"], "there is no column “account”; the columns are job, queuing"),
        (["--usage-by", "user", "--per", "day"], "more than 20,000 days"),
        (["--usage-by", "user", "--measure", "cpu"], "does not say how many CPUs"),
        (["--since", "2024-03-02", "--until", "2024-03-01"], "is after the last date"),
    ):
        assert cli.run(["jobs", str(path), *flags]) == 1
        assert message in capsys.readouterr().err
    with pytest.raises(SystemExit):
        cli.run(["jobs", str(path), "--per", "day"])


def test_each_layout_of_sacct_gives_the_same_usage(capsys):
    entries = json.loads(printed(capsys, JOB_DATA / "sacct", "--usage-by", "state", "--json"))["usage"]
    hours = pd.DataFrame(entries).pivot(index="policy", columns="group", values="cpu_hours")
    assert len(hours) == 5 and (hours.nunique() == 1).all()
    assert cli.run(["jobs", str(JOB_DATA / "sacct"), "--usage-by", "gpus"]) == 0
    assert "left out epoch.txt: there is no column “gpus”" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "texts"),
    [
        (
            "--usage-by account --per week --gpu-capacity 64",
            ["GPU-hours by account, per week", "Capacity", "Timed out"],
        ),
        ("--usage-by qos --measure cpu", ["CPU-hours by QOS", "Asked for, but not used", "a100"]),
        ("--colour-by Partition --sort timelimit --gpu-capacity 64 --x date", ["h100", "Capacity 64", "Feb"]),
        ("--x relative", ["Time since the first submission"]),
    ],
)
def test_plot(path, tmp_path, flags, texts):
    assert cli.run(["plot", str(path), *flags.split(), "-o", str(tmp_path / "a.svg")]) == 0
    assert [text for text in texts if text not in (tmp_path / "a.svg").read_text()] == []
