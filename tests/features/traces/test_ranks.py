import gzip
import json
import statistics

import numpy as np
import pytest

import tbdesk
from tbdesk import cli
from tbdesk.features.traces.ranks.matching import GroupMatches
from tbdesk.features.traces.ranks.notes import ranks_text
from tbdesk.features.traces.ranks.waiting import lateness_in
from tests.support import commands
from tests.support.expected import output_of
from tests.support.places import DATA, SAMPLES
from tests.support.ranks import ALL_REDUCE, launched, rank_events, written_rank, written_run
from tests.support.traces import GPU_STEP, span, written

GENERATED = {"straggler": "compute", "skewed-clocks": "input", "balanced": None, "taking-turns": None}
REAL = {"real-dlrm-8": "start", "real-thinned-2": None}


def compared(*paths):
    return json.loads(output_of("trace", *paths, "--ranks", "--json")[0])


def column(facts, key):
    return [rank[key] for rank in facts["ranks"]]


@pytest.mark.parametrize(("case", "cause"), (GENERATED | REAL).items())
def test_the_samples_give_their_answers(case, cause):
    folder = SAMPLES / "distributed" / case if case in REAL else DATA / "ranks" / case
    if not folder.exists():
        pytest.skip("the shared samples are not here")
    expected, facts = json.loads((folder / "expected.json").read_text()), compared(folder)
    assert (facts["straggler"], facts["cause"]) == (expected["json"]["straggler"], cause)
    assert facts["collectives"] == expected["detail"]["collectives"]
    for rank, totals, detail in zip(
        facts["ranks"], expected["json"]["ranks"], expected["detail"]["ranks"], strict=True
    ):
        causes = {f"idle_{name}_us": time for name, time in detail["idle_us"].items()}
        wanted = detail | totals | causes | {"transfer_us": expected["detail"]["transfer_us"]}
        assert {key: rank[key] for key in wanted} == pytest.approx(wanted, abs=0.002)
    assert ("late start of the profiler" in facts["verdict"]) == (case == "real-dlrm-8")
    assert ("clock is off by up to 48.00 ms on ranks 2 and 3" in str(facts["notes"])) == (case == "skewed-clocks")


def test_a_real_recording_of_gloo_has_a_slow_loader():
    facts = compared(DATA / "ranks/gloo")
    assert (facts["straggler"], facts["cause"], facts["collectives"], facts["notes"]) == (1, "input", 4, [])
    assert facts["ranks"][0]["wait_us"] == pytest.approx(4 * 50_000, rel=0.05)


def test_the_report_and_the_frame_have_the_numbers_of_the_json(tmp_path):
    written_run(tmp_path, [1000, 3000])
    facts, frame = compared(tmp_path), tbdesk.load(tmp_path).ranks()
    assert (column(facts, "wait_us"), column(facts, "transfer_us")) == ([6000, 0], [600, 600])
    assert frame.drop(columns=["run", "is_straggler"]).to_dict("records") == facts["ranks"]
    assert (frame.is_straggler.tolist(), frame.attrs["verdicts"]) == ([False, True], {".": facts["verdict"]})
    lines = output_of("trace", tmp_path, "--ranks")[0].splitlines()
    assert (lines[3].split()[:3], lines[-1]) == (["0", "3.00", "6.60"], facts["verdict"])
    assert list(json.loads(output_of("trace", tmp_path, "--json")[0])) == ["worker0.json", "worker1.json"]


def test_traces_without_a_rank_give_no_ranks(tmp_path):
    written(tmp_path, GPU_STEP, "rank3.json")
    out, err = output_of("trace", tmp_path, "--ranks", "--json")
    assert (json.loads(out)["ranks"], json.loads(out)["straggler"], "No trace names its rank" in err) == (
        [],
        None,
        True,
    )
    assert "compute_us" in tbdesk.load(tmp_path).ranks().columns


def test_missing_and_unreadable_ranks_are_named(tmp_path):
    paths = written_run(tmp_path, [1000, 1000, 3000, 1000], world_size=128)
    paths[1].write_text(paths[1].read_text()[:90])
    written(tmp_path, GPU_STEP, "plain.json")
    facts = compared(tmp_path)
    assert (column(facts, "rank"), facts["straggler"]) == ([0, 2, 3], 2)
    assert facts["notes"][0].startswith("These are 3 of 128 ranks. There is no trace of ranks 1 and 4–127.")
    assert facts["notes"][1:] == [
        "worker1.json cannot be read, and is left out.",
        "plain.json names no rank, and is left out.",
    ]


@pytest.mark.parametrize("has_sequence", [True, False])
@pytest.mark.parametrize("cut", [0, 2])
def test_a_cut_file_does_not_hide_the_straggler(tmp_path, capfd, has_sequence, cut):
    path = written_run(tmp_path, [1000, 1000, 3000], has_sequence=has_sequence)[cut]
    path.write_text(path.read_text()[:-200])
    facts = compared(tmp_path)
    assert (facts["straggler"], facts["collectives"], facts["ranks"][cut]["collectives"]) == (2, 3, 2)
    assert f"cut off or damaged for rank {cut}" in facts["notes"][0]
    assert cli.run(["trace", str(tmp_path), "--ranks", "--strict"]) == 1
    assert capfd.readouterr().err.count("is cut off at byte") == 1


def test_a_rank_that_lost_all_its_gpu_work_is_named(tmp_path):
    written_run(tmp_path, [1000, 3000])
    written_rank(tmp_path, 2, [span("aten::mm", 0, 50)], 2)
    facts = compared(tmp_path)
    assert (facts["straggler"], column(facts, "wait_us")) == (1, [6000, 0, None])
    assert "No GPU work is recorded for rank 2" in facts["notes"][0]


def test_a_rank_in_two_folders_makes_two_runs_and_hosts_make_one(tmp_path):
    written_run(tmp_path / "before", [1000, 3000])
    written_run(tmp_path / "after", [1000, 1000])
    facts = compared(tmp_path)
    assert (facts["ranks"], facts["straggler"]) == ([], None)
    assert {name: run["straggler"] for name, run in facts["runs"].items()} == {"after": None, "before": 1}
    assert tbdesk.load(tmp_path).ranks().run.tolist() == ["after", "after", "before", "before"]
    (tmp_path / "after/worker1.json").unlink()
    (tmp_path / "before/worker0.json").unlink()
    assert column(compared(tmp_path), "trace") == ["after/worker0.json", "before/worker1.json"]


def test_the_cycle_that_starts_last_is_used(tmp_path):
    written_run(tmp_path, [1000, 1000])
    for rank, compute in enumerate((3000, 1000)):
        written_rank(tmp_path, rank, rank_events(compute, 3000), clock=10**6, name=f"a{rank}.json")
    facts = compared(tmp_path)
    assert (column(facts, "trace"), facts["straggler"]) == (["a0.json", "a1.json"], 0)
    assert "2 earlier traces are left out" in facts["notes"][0]


def collective(number, start, duration, group, name="allreduce", sequence=None):
    tag = {"Process Group Name": group, "Collective name": name, "Seq": number if sequence is None else sequence}
    return launched(ALL_REDUCE, number, start, start, duration, **tag)


def test_clocks_are_chained_through_shared_ranks(tmp_path):
    first, second = collective(1, 0, 100, "a"), collective(2, 500, 100, "b")
    for rank, (events, clock) in enumerate([(first, 0), (second, -7000), (first + second, 9000), (GPU_STEP, 5)]):
        written_rank(tmp_path, rank, events, clock=clock)
    assert column(compared(tmp_path), "clock_offset_us") == [0, -7000, 9000, None]


def test_one_way_and_repeated_collectives_are_not_matched(tmp_path):
    for rank in range(2):
        one_way = [
            collective(at, 100 * at, 50, "0", name) for at, name in enumerate(("send", "recv", "broadcast", "reduce"))
        ]
        repeated = [collective(5 + at, 500 + 100 * at, 50, "0", sequence=5) for at in range(rank + 1)]
        lots = [*one_way, *repeated, collective(9, 900, 50, "0", "all_to_all"), collective(10, 990, 5, f"own{rank}")]
        written_rank(tmp_path, rank, [event for events in lots for event in events])
    assert compared(tmp_path)["collectives"] == 1


@pytest.mark.parametrize(
    ("computes", "words"),
    [
        ([1000], "do not show whether there is a straggler. There is only one rank"),
        ([1000, 1100, 1000], "No rank is a straggler"),
        ([1000, 3000, 3000, 1000, 1000], "Rank 2 is about as late"),
    ],
)
def test_the_verdict(tmp_path, computes, words):
    written_run(tmp_path, computes)
    assert words in compared(tmp_path)["verdict"]


def test_ranks_that_cannot_be_matched_get_no_verdict(tmp_path):
    for rank in range(2):
        written_rank(tmp_path, rank, collective(rank, 0, 100, "0"))
    assert "do not show whether there is a straggler" in compared(tmp_path)["verdict"]


@pytest.mark.parametrize("is_packed", [False, True])
def test_the_rank_may_follow_the_events(tmp_path, is_packed):
    for rank, compute in enumerate((1000, 3000)):
        events = [*rank_events(compute, 3000), span("long" * 30_000, 0, 1)]
        data = json.dumps(
            {"traceEvents": events, "distributedInfo": {"pg_config": [{"rank": 9}], "rank": rank}}
        ).encode()
        (tmp_path / f"{rank}.json{'.gz' if is_packed else ''}").write_bytes(gzip.compress(data) if is_packed else data)
    assert compared(tmp_path)["straggler"] == 1


@pytest.mark.parametrize("members", range(2, 8))
def test_lateness_is_the_median_of_the_others_less_the_own_duration(members):
    random = np.random.default_rng(members)
    durations = random.integers(0, 6, (30, members)).astype(float)
    durations[:, 2:][random.random((30, members - 2)) < 0.3] = np.nan
    expected = [
        [statistics.median(one for one in np.delete(row, at) if not np.isnan(one)) - row[at] for at in range(members)]
        for row in durations
    ]
    group = GroupMatches(np.arange(members), [], np.zeros_like(durations), durations)
    np.testing.assert_array_equal(lateness_in(group), expected)


def test_a_long_list_of_ranks_is_shortened():
    assert ranks_text([0, 1, 2, 4, 5, 7, 9, 11, 13, 14, 15]) == "ranks 0–2, 4, 5, 7, 9, 11 and 3 more"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--panel", "ranks", "--heat-map", "idle"], "Idle in each step"),
        (["--panel", "utilization", "--all-ranks"], "Rank 1 (straggler)"),
        (["--panel", "device-queue", "--all-ranks"], "Rank 1 (straggler)"),
    ],
)
def test_ranks_are_plotted(tmp_path, flags, words):
    written_run(tmp_path, [1000, 3000])
    done = commands.tbdesk("plot", tmp_path, *flags, "-o", tmp_path / "ranks.svg")
    assert (done.returncode, done.stderr) == (0, "")
    assert words in (tmp_path / "ranks.svg").read_text()
