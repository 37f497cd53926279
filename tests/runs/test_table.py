import io
import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbdesk.features.sweeps.analysis import sweep_of
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.run import Run, Segment
from tbdesk.model.snapshot import SearchStats, Snapshot, Source
from tbdesk.runs.metrics import metric_value
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import columns_of, listed_by_table, table_text
from tbdesk.workspace.runs import Grouping
from tests.support import wire
from tests.support.places import DATA
from tests.support.reading import snapshot_of
from tests.support.sweeps import selection_of


def listed(selection):
    return [run.name for run in selection.listed]


@pytest.fixture(scope="module")
def table(sweep):
    return selection_of(sweep)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lr < 1e-3 and optimizer == adam", ["best_seed0", "best_seed1"]),
        ("optimizer == 'SGD' or lr == 0.001 and seed != 0", ["base_seed0", "base_seed1", "fast_seed1"]),
        ("not (lr < 0.1 or seed >= 1)", ["base_seed0"]),
        ("score > 8.5 AND name ~ seed1", ["best_seed1"]),
        ("min(train/loss) <= 1", ["best_seed0"]),
        ("at(train/loss, 5) == 7", ["fast_seed0"]),
        ("mean(train/loss, 3) == 4", ["base_seed0"]),
        ("fast", ["fast_seed0", "fast_seed1"]),
    ],
)
def test_filters(table, text, expected):
    selection = table
    selection.set_filter(text)
    assert (listed(selection), selection.listing.filter_error) == (expected, "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lr <", "expected a value at the end"),
        ("rate < 1", "no hyperparameter or scalar “rate”"),
        ("lr < fast", "needs a number"),
        ("__import__('os').system('x') == 0", "no function “__import__”"),
        ("(" * 500 + "lr < 1", "nested too deeply"),
    ],
)
def test_a_bad_condition_says_why_and_hides_nothing(table, text, message):
    selection = table
    selection.set_filter(text)
    assert message in selection.listing.filter_error and len(selection.listed) == 6


@given(
    st.lists(
        st.sampled_from([*"()<,~'", "==", "lr", "at", "score", "and", "not", "1e999", "nan", "9" * 30]), max_size=9
    )
)
def test_any_text_filters_or_is_refused(table, words):
    selection = table
    selection.set_filter(" ".join([*words, "<", "1"]))
    assert not selection.listing.filter_error or len(selection.listed) == 6


def test_the_best_runs_and_the_best_groups(sweep):
    selection = selection_of(sweep)
    metric = Metric("train/loss")
    selection.change_table(metrics=(metric,), sort=str(metric), best=1)
    assert listed(selection) == ["best_seed0"]
    selection.set_grouping(Grouping(all_but_seed=True))
    selection.change_table(descending=True)
    assert listed(selection) == ["base_seed1", "base_seed0"]


def test_the_csv_includes_add_hparams_columns_and_escapes_formulas(sweep):
    selection = selection_of(sweep)
    selection.change_table(metrics=(Metric("score"),), differences_only=True)
    selection.mark("notes", [selection.runs[0].key], "=1+1, he said")
    frame = pd.read_csv(io.StringIO(table_text(columns_of(selection), selection.listed, ",")))
    frame = frame.drop(columns=["Status", "Last point", "Steps/s"])
    assert list(frame) == ["Name", "last(score)", "Note", "lr", "optimizer", "seed", "Points"]
    assert list(frame.iloc[0]) == ["base_seed0", 7, "'=1+1, he said", 0.1, "sgd", 0, 38]


def test_mixed_and_missing_values_drop_no_row():
    records = {"a": [{"wd": 0.1}, {"extra": 1.0}], "b": [{"wd": None}], "c": [{"wd": 0.01}], "d": [{"other": "x"}]}
    runs = tuple(
        Run(name, name, name, [Segment("", None, 0, 0, 0, {}, {}, 0, 0, hparams) for hparams in run_records])
        for name, run_records in records.items()
    )
    selection = RunSelection(listed_by_table)
    selection.update(Snapshot((Source("/", "", runs, (), SearchStats(), False, False),)))
    selection.change_table(sort="hparam:wd")
    assert table_text(columns_of(selection), selection.listed, ",").splitlines() == [
        "Name,wd,Points,Status,Last point,Steps/s,extra,other",
        "c,0.01,0,idle,,,,",
        "a,0.1,0,idle,,,1,",
        "b,None,0,idle,,,,",
        "d,,0,idle,,,,x",
    ]


def test_metrics_skip_nan_and_what_a_restart_superseded(tmp_path):
    first = [(0, 9), (10, math.nan), (20, 5), (30, -100)]
    wire.write(tmp_path, b"".join(wire.scalar(*point) for point in first))
    again = wire.restart(30, wire.START + 99) + wire.scalar(30, 4, time=wire.START + 100)
    wire.write(tmp_path, again + wire.scalar(40, 6, time=wire.START + 101), "events.out.tfevents.2.host")
    (run,) = snapshot_of(tmp_path).runs
    statistics = [("last", 0), ("min", 0), ("max", 0), ("at", 35), ("at", 20), ("at", 41), ("mean", 3)]
    values = [metric_value(run, Metric("loss", Statistic(name), number)) for name, number in statistics]
    assert values == [6, 4, 9, 5, 5, None, 5]


def test_a_session_is_one_trial_wherever_its_result_was_logged():
    selection = selection_of(DATA / "hparams_sweep")
    for tag in {tag for run in selection.runs for tag in run.scalar_tags}:
        sessions = [trial.label.partition("/")[0] for trial in sweep_of(selection, SweepOptions(Metric(tag))).trials]
        assert sessions == [f"run-{number:02}" for number in range(12)]
