import html
import json

import pandas as pd
import pytest

import tbdesk
from tbdesk import cli
from tbdesk.features.traces.comparison.sides import chosen_sides, sides_in
from tbdesk.features.traces.files import TraceFile
from tests.features.traces.test_panel import cells
from tests.support.commands import tbdesk as command
from tests.support.expected import output_of
from tests.support.places import DATA
from tests.support.traces import span

BEFORE = {"gemm": 40, "softmax": 10, "old": 5, "ncclKernel": 10}
AFTER = {"gemm": 20, "softmax": 18, "fused": 2, "ncclKernel": 60}


def write(path, kernels, steps=2, rank=None, start=0):
    """Each step runs the kernels one after another, and one operator that is as long as the first kernel."""
    events, time = [], start
    for step in range(steps):
        events += [span(f"ProfilerStep#{step}", time, sum(kernels.values()), "user_annotation")]
        events += [span("aten::mm", time, kernels["gemm"]), span("aten::empty", time + 1, 1)]
        for name, length in kernels.items():
            events.append(span(name, time, length, "kernel", 0, 7))
            time += length
    path.parent.mkdir(parents=True, exist_ok=True)
    info = {} if rank is None else {"distributedInfo": {"rank": rank, "world_size": 3}}
    path.write_text(json.dumps({**info, "traceEvents": events}))
    return path


def compared(after, before):
    return json.loads(output_of("trace", after, "--against", before, "--json")[0])


def times(rows):
    return [(row["name"], row["before_us"], row["after_us"], row["change_us"]) for row in rows]


@pytest.fixture
def runs(tmp_path):
    """Afterwards, the gemm of rank 1 is slow. Rank 2 is missing then."""
    for rank in range(3):
        write(tmp_path / "before" / f"{rank}.json", {"gemm": 40, "ncclKernel": 10}, rank=rank)
    write(tmp_path / "after/a.json", {"gemm": 70, "ncclKernel": 10}, 3, rank=1)
    write(tmp_path / "after/b.json", {"gemm": 40, "ncclKernel": 40}, 3, rank=0)
    return tmp_path


def test_names_are_compared_for_one_step_with_the_largest_change_first(tmp_path):
    before, after = write(tmp_path / "a.json", BEFORE, 2), write(tmp_path / "b.json", AFTER, 5)
    found = compared(after, before)
    assert times(found["kernels"]) == [
        ("ncclKernel", 10, 60, 50),
        ("gemm", 40, 20, -20),
        ("softmax", 10, 18, 8),
        ("old", 5, 0, -5),
        ("fused", 0, 2, 2),
    ]
    assert [row["status"] for row in found["kernels"]] == [None, None, None, "gone", "new"]
    assert times(found["communication"]) == [("ncclKernel", 10, 60, 50)]
    assert times(found["operators"]) == [("aten::mm", 39, 19, -20), ("aten::empty", 1, 1, 0)]
    assert found["median_step"] == {"before_us": 65, "after_us": 100, "change_us": 35}
    assert [part["change_us"] for part in found["breakdown"].values()] == [-15, 50, 0, 0]
    assert found["verdict"].startswith("The median step is 35 µs longer (+54%).")
    assert "The kernel that changed most is gemm (−20 µs per step, −50%)." in found["verdict"]
    assert (found["ranks"], found["notes"]) == ([], [])
    kernels, communication = output_of("trace", after, "--against", before)[0].split("\n\n")[2:4]
    assert "nccl" not in kernels and "gone" in kernels and "ncclKernel" in communication


def test_runs_are_compared_rank_by_rank(runs):
    found = compared(runs / "after", runs / "before")
    assert [(rank["rank"], times(rank["kernels"])[0]) for rank in found["ranks"]] == [
        (0, ("ncclKernel", 10, 40, 30)),
        (1, ("gemm", 40, 70, 30)),
    ]
    assert times(found["kernels"]) == [("gemm", 40, 55, 15), ("ncclKernel", 10, 25, 15)]
    assert "Compute changed most on rank 1 (+30 µs)." in found["verdict"]
    assert found["notes"] == ["1 rank is only in “before”, and left out (2)"]
    assert compared(runs / "after/a.json", runs / "before/0.json")["notes"] == ["these are different ranks (0 and 1)"]
    frame = tbdesk.load(runs / "after").trace_changes(tbdesk.load(runs / "before"))
    assert frame.query("kind == 'kernel'")[["rank", "change_us"]].values.tolist() == [[0, 0], [1, 30]]


def test_the_last_cycle_is_used_and_what_cannot_be_compared_is_refused(runs):
    write(runs / "cycles/a.json", {"gemm": 9}, start=1000)
    write(runs / "cycles/b.json", {"gemm": 5})
    found = compared(runs / "cycles", runs / "before/0.json")
    assert found["kernels"][0]["after_us"] == 9 and "starts last is used (a.json)" in found["notes"][0]
    (runs / "empty.json").write_text('{"traceEvents": []}')
    for before, message in ((runs, "holds several runs"), (runs / "empty.json", "no trace that can be read")):
        done = command("trace", runs / "after", "--against", before)
        assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


def test_the_sample_gives_its_answers():
    case = DATA / "before-after"
    expected = times(json.loads((case / "expected.json").read_text())["detail"]["diff"])
    found = times(compared(case / "after", case / "before")["kernels"])
    assert found == [pytest.approx(row, abs=0.002) for row in expected]


@pytest.mark.parametrize(
    ("names", "sides"),
    [
        ("x.json y.json", ("x.json", "y.json")),
        ("after/x.json before/x.json", ("before/x.json", "after/x.json")),
        ("p/b/0.json p/b/1.json p/a/n0/0.json p/a/n1/1.json", ("p/b/", "p/a/")),
        ("a/x.xplane.pb a/x.trace.json.gz b/x.xplane.pb b/x.trace.json.gz", ("a/x.xplane.pb", "b/x.xplane.pb")),
        ("x.json", None),
    ],
)
def test_the_sides_are_guessed_from_names_and_ages(names, sides):
    files = {name: TraceFile(name, name, 1, age) for age, name in enumerate(names.split())}
    assert chosen_sides(sides_in(files), ("gone", "x.json")) == sides


def test_the_panel_compares_runs_and_follows_them(app, runs, tmp_path_factory):
    app.drop(runs)
    app.until(lambda: app.panel("comparison"))
    panel = app.panel("comparison")
    app.until(lambda: panel.charts)
    assert app.window.active_panel() is panel
    assert (panel.before.currentText(), panel.after.currentText()) == ("before/ (3 traces)", "after/ (2 traces)")
    assert cells(panel.kernels) == [["gemm", "40 µs", "55 µs", "+15 µs", "+38%", "1"]]
    assert panel.verdict.caveat.text() == "1 rank is only in “before”, and left out (2)"
    panel.rank.activated.emit(1)
    assert cells(panel.communication)[0][3] == "+30 µs"
    app.click(panel.swap)
    app.until(lambda: panel.charts)
    assert panel.verdict.headline.text().startswith("The median step is 30 µs shorter")
    assert panel.choices() == {"sides": ("after/", "before/")}
    write(runs / "after/c.json", {"gemm": 40, "ncclKernel": 40}, rank=2)
    app.until(lambda: panel.rank.count() == 4)
    saved = tmp_path_factory.mktemp("saved") / "changes.csv"
    with saved.open("wb") as file:
        panel.data_writer([])(".csv", file, lambda *_: None)
    assert pd.read_csv(saved).query("kind == 'kernel'").change_us.tolist() == [0, -30, 0]


def test_a_comparison_is_plotted(runs):
    done = command("plot", runs, "--panel", "comparison", "-o", runs / "out.svg")
    assert done.returncode == 0 and "comparing after/ with before/" in done.stderr
    assert all(text in (runs / "out.svg").read_text() for text in ("Kernels that changed most", "Rank 1"))


def test_a_picture_has_whole_kernel_names_and_tells_templates_apart(qapp, tmp_path):
    names = [f"vectorized_elementwise_kernel<4, {functor}<float>>(int)" for functor in ("Add", "Mul")]
    for side, length in (("before", 10), ("after", 30)):
        write(tmp_path / f"{side}.pt.trace.json", {"gemm": 5, **dict.fromkeys(names, length)})
    assert cli.run(["plot", str(tmp_path), "--panel", "comparison", "-o", str(tmp_path / "a.svg")]) == 0
    picture = html.unescape((tmp_path / "a.svg").read_text())
    assert all(f">vectorized_elementwise_kernel<{functor}><" in picture for functor in ("Add", "Mul"))
