"""What each feature gives to a report, and what the command's flags and a workspace change."""

import json
import os

import numpy as np
import pytest

from tbdesk import cli
from tbdesk.cli.program import Program
from tbdesk.console.reporting import ReportPart, ReportVerdict
from tbdesk.feature_spec import Feature, Lazy, ReportSpec
from tbdesk.features.registry import FEATURES
from tests.support import wire
from tests.support.places import DATA, ROOT
from tests.support.reports import (
    HOSTILE_RUNS,
    Report,
    arrays_of,
    lines_of,
    report_of,
    write_hostile,
    write_methods,
    write_workspace_file,
)
from tests.support.systems import IS_WINDOWS


@pytest.fixture(scope="module")
def methods(tmp_path_factory):
    return write_methods(tmp_path_factory.mktemp("logs") / "methods")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "part", "headline", "chart"),
    [
        ("minddata/slow-last-map", "Input pipeline", "is the bottleneck", "Output queues (items)"),
        ("traces/torch-compute-bound", "Trace", "Compute is the bottleneck", "Timeline"),
        ("ranks/straggler", "Ranks", "Rank 2 is the straggler", "Time of each rank (ms)"),
        ("before-after", "Before and after", "The median step is", "Time of one step"),
        ("tfdbg/full_tensor", "Debugger", "First bad tensor", "Timeline"),
        ("jobs/sacct/parsable2.txt", "Usage", "GPU-hours", "Jobs waiting"),
        ("memory_snapshot", "Memory", "GPU 0 peaks at", "Memory of GPU 0"),
        ("layers", "Layers", "grad_norm", None),
        ("jobs/unfinished", "Throughput", None, None),
        ("jobs/gpu", "GPUs", None, None),
        ("printed/crashed", "Logs that end early", None, None),
    ],
)
def test_each_kind_of_log_has_its_verdict_and_charts(tmp_path, source, part, headline, chart):
    report = report_of(tmp_path, DATA / source)
    assert part in report.texts("a") and report.charts and str(ROOT) not in report.readable
    assert headline is None or any(headline in text for text in report.texts("p", "headline"))
    assert chart is None or any(layer.get("lines") or layer.get("shapes") for layer in report.chart(chart)["layers"])


def test_a_profile_a_trace_a_dump_and_a_job_log_share_one_report(tmp_path):
    sources = ("minddata/slow-last-map", "traces/torch-compute-bound", "tfdbg/full_tensor", "jobs/sacct/parsable2.txt")
    report = report_of(tmp_path, *(DATA / source for source in sources))
    headlines = " ".join(report.texts("p", "headline"))
    for expected in (") is the bottleneck", "Compute is the bottleneck", "First bad tensor", "GPU-hours"):
        assert expected in headlines
    assert len(report.charts) > 10 and str(ROOT) not in report.readable


@pytest.mark.slow
def test_each_cell_of_a_heat_map_has_its_own_details(tmp_path):
    chart = next(chart for chart in report_of(tmp_path, DATA / "layers").charts if "rows" in chart["y"])
    arrays, texts = arrays_of(chart), chart["packed"]["texts"]
    low, high = chart["x"]["whole"]
    for shape in chart["layers"][0]["shapes"]:
        for left, right, number in zip(
            *(arrays[shape["arrays"][name]] for name in ("lefts", "rights", "details")), strict=True
        ):
            _, _, step, *_ = (texts[text] for text in chart["details"][int(number)])
            places = low + np.array([left, right]) * (high - low)
            assert abs(places - int(step.split()[0])).max() <= 2 + (high - low) / 80


def test_groups_and_facets_are_those_of_plot(tmp_path, methods):
    report = report_of(tmp_path, methods, "--group-by-hparam", "algo", "--facet-by", "env", "--band", "min-max")
    ant, hopper = report.charts[-2:]
    assert "ant" in ant["title"] and "hopper" in hopper["title"]
    assert report.texts("span", "name") == ["algo=ppo (3 runs per chart)", "algo=sac (3 runs per chart)"]
    switches = [int(one["data-line"]) for one in report.elements if one["tag"] == "li" and "data-line" in one]
    for chart in (ant, hopper):
        assert [layer["key"] for layer in chart["layers"]] == switches
    assert [layer["style"] for layer in ant["layers"]] == [layer["style"] for layer in hopper["layers"]]
    sac = lines_of(hopper)["algo=sac (3 runs)"]
    assert [sac[name][-1] for name in ("x", "lower", "values", "upper", "runs")] == [100, 1200, 1201, 1202, 3]
    results = next(table for table in report.tables if table[0][-1].endswith("hopper"))
    assert results[2] == ["sac", "201.0 [200.0, 202.0]", "1201.0 [1200.0, 1202.0]"]
    assert len(report.texts("td", "number best")) == 2
    assert "algo" in [name for _, name in report.chart("Which hyperparameter mattered")["y"]["rows"]]


def test_labels_and_order_reach_the_list_of_lines_and_the_results_table(tmp_path, methods):
    flags = "--group-by-hparam", "algo", "--label", "sac=$Q_2$", "--order", "sac", "--no-run-counts"
    report = report_of(tmp_path, methods, *flags, "--y-label", "Return")
    assert report.texts("span", "name") == ["Q2", "algo=ppo"] and report.texts("sub") == ["2", "2"]
    assert [row[0] for row in report.tables[-1][1:]] == ["Q2", "ppo"]
    assert report.chart("score")["y"]["label"] == "Return"


def test_a_workspace_without_ticked_runs_still_gives_its_table(tmp_path, logs):
    view = {"runs": {"ticked": {f"0:run{number}": False for number in range(3)}}}
    report = report_of(tmp_path, write_workspace_file(tmp_path / "w.tbdesk", logs, view))
    assert not report.charts and len(report.table("Name")) == 3 and "leave out every run" in report.text


def test_the_results_table_is_about_the_scalars_that_were_asked_for(tmp_path, logs):
    report = report_of(tmp_path, logs, "--group-by", "(run)", "--tags", "b/z")
    assert report.tables[-1][0][1].startswith("last(b/z)") and "a/x" not in report.readable


def test_facets_can_share_their_y_axis(tmp_path, methods):
    ant, hopper = report_of(tmp_path, methods, "--facet-by", "env", "--share-y").charts[-2:]
    assert ant["y"]["first"] == hopper["y"]["first"] and ant["y"]["first"][1] >= 1202


def test_runs_that_flags_leave_out_are_not_named(tmp_path, methods):
    report = report_of(tmp_path, methods, "--runs", "ant", "--where", "algo == sac")
    assert [row["last(score)"] for row in report.table("Name")] == ["200", "201", "202"]
    assert "hopper" not in report.readable and "ppo/" not in report.readable


def test_a_workspace_gives_its_choices_notes_and_alerts(tmp_path, logs):
    view = {
        "tags": "a/",
        "runs": {
            "ticked": {"0:run2": False},
            "aliases": {"0:run0": "$\\alpha_1$"},
            "notes": {"0:run1": "the best so far"},
            "colours": {"0:run1": "#123456"},
            "formulas": [{"name": "a/double", "expression": "2 * a/x"}],
        },
        "scalars": {"options": {"smoothing": 0, "notes": [{"step": 40, "text": "lowered the rate"}]}},
        "panels": {"scalars": {"charts": {"a/y": {"title": "Mine", "references": [{"axis": "y", "value": 500}]}}}},
        "alerts": {"conditions": ["a/x > 150"]},
    }
    report = report_of(tmp_path, write_workspace_file(tmp_path / "w.tbdesk", logs, view))
    assert [chart["title"] for chart in report.charts] == ["a/double", "a/x", "Mine"]
    mine = report.chart("Mine")
    assert [(one["value"], one["label"]) for one in mine["annotations"]] == [(500, ""), (40, "lowered the rate")]
    assert mine["y"]["first"][1] >= 500
    assert [layer["label"] for layer in mine["layers"]] == [
        [["\N{GREEK SMALL LETTER ALPHA}", "", True], ["1", "_", False]],
        "run1",
    ]
    styles = json.loads(next(one["text"] for one in report.elements if one.get("id") == "styles"))
    assert styles[mine["layers"][1]["style"]]["light"] == "#123456"
    assert [row["Note"] for row in report.table("Name")] == ["", "the best so far", ""]
    assert report.table("Text") == [{"Step": "40", "Text": "lowered the rate"}]
    assert ("run1", "51") in [(row["Run"], row["Step"]) for row in report.table("Alert")]
    assert "The charts leave out 1 of the 3 runs" in report.text


def test_text_from_logs_stays_text(tmp_path):
    title = "&lt;b&gt;logs" if IS_WINDOWS else "<b>logs"
    report = report_of(tmp_path, write_hostile(tmp_path / title))
    assert sorted(report.texts("span", "name")) == sorted(HOSTILE_RUNS) and report.texts("title") == [title]
    assert {"img", "b", "i", "sub"}.isdisjoint(element["tag"] for element in report.elements)
    assert len(report.texts("script")) == len(report.charts) + 2
    assert "</script><script>alert(1)</script>" in [chart["title"] for chart in report.charts]
    addresses = [element[name] for element in report.elements for name in ("href", "src") if name in element]
    assert all(address.startswith(("#part-", "data:,")) for address in addresses)


def test_a_damaged_trace_is_listed_and_fails_strict(tmp_path, logs, capsys):
    (logs / "x.pt.trace.json").write_text('{"traceEvents": [{"ph": "X", "name": "a", "ts": 1, "dur": 2}, {"ph"')
    assert os.path.join("logs", "x.pt.trace.json:") in report_of(tmp_path, logs).text
    assert "x.pt.trace.json:" in capsys.readouterr().err
    assert cli.run(["report", str(logs), "-o", str(tmp_path / "strict.html"), "--strict"]) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tags", "nothing"], "no scalars match"),
        (["--runs", "nothing"], "found nothing to report that matches --runs"),
        (["--facet-by", "nothing"], "nothing"),
        (["--x", "nothing"], "no axis 'nothing'"),
        (["--result", "nothing"], "nothing"),
        (["-o", "no/such/folder.html"], "could not be written"),
    ],
)
def test_bad_input_is_named_and_keeps_the_old_file(tmp_path, methods, capsys, flags, message):
    (path := tmp_path / "old.html").write_text("old")
    assert cli.run(["report", str(methods), "-o", str(path), *flags]) == 1
    errors = capsys.readouterr().err
    assert message in errors and "unexpected" not in errors and path.read_text() == "old"


def test_an_empty_folder_and_a_wrong_suffix_are_refused(tmp_path, capsys):
    assert cli.run(["report", str(tmp_path), "-o", str(tmp_path / "a.html")]) == 1
    assert "found nothing to report" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        cli.run(["report", str(tmp_path), "-o", "a.pdf"])
    assert "must end in .html" in capsys.readouterr().err and not list(tmp_path.iterdir())


class _OwnParts(Lazy):
    def load(self):
        return lambda request: [ReportPart("Mine", [ReportVerdict(f"I saw {len(request.runs)} run")])]


def test_a_new_feature_needs_only_its_record(tmp_path):
    wire.write(tmp_path / "logs", wire.scalars(range(3)))
    feature = Feature("mine", report=ReportSpec(_OwnParts("", ""), lambda snapshot: True))
    path = tmp_path / "report.html"
    assert cli.run(["report", str(tmp_path / "logs"), "-o", str(path)], Program([*FEATURES, feature])) == 0
    assert Report(path).texts("p", "headline") == ["I saw 1 run"]
