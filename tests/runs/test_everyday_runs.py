"""Which runs belong together, and the hyperparameters that tell so."""

import json
import math
import random

import numpy as np
import pytest
import yaml

import tbdesk
from tbdesk import cli
from tbdesk.formats.configs.markdown_table import read_markdown_table
from tbdesk.model.launches import continuations
from tbdesk.runs.grouping import groups_of
from tbdesk.workspace.runs import Grouping
from tbdesk.writers import SummaryWriter
from tests.support.reading import snapshot_of


def falling(step):
    return 0.3 + 2 * math.exp(-step / 300)


def write_launch(folder, number, steps, loss):
    with SummaryWriter(str(folder / f"launch{number}")) as writer:
        for step in steps:
            writer.add_scalar("train/loss", loss(step), step, walltime=1e9 + 1e5 * number + step)


@pytest.mark.parametrize(
    ("steps", "loss", "is_offered"),
    [
        pytest.param(range(2100, 4000, 100), falling, True, id="resumed at the end"),
        pytest.param(range(1100, 4000, 100), falling, True, id="resumed from an earlier checkpoint"),
        pytest.param(range(2100, 9000, 2100), falling, True, id="resumed with a longer interval"),
        pytest.param(range(2100, 4000, 100), lambda step: falling(step - 2000), True, id="a second stage"),
        pytest.param(range(400, 8000, 400), lambda step: falling(step / 4), False, id="longer epochs"),
        pytest.param(range(399, 8000, 400), falling, False, id="longer epochs with the same curve"),
        pytest.param(range(2000, 9000, 2000), lambda step: falling(step / 20), False, id="an epoch as long as the run"),
        pytest.param(range(1500, 4000, 100), lambda step: falling(step - 1400), False, id="a late start"),
    ],
)
def test_only_a_resumed_run_is_offered_for_joining(tmp_path, steps, loss, is_offered):
    write_launch(tmp_path, 0, range(100, 2001, 100), falling)
    write_launch(tmp_path, 1, steps, loss)
    assert bool(continuations(snapshot_of(tmp_path).runs)) == is_offered


def test_a_noisy_loss_is_not_taken_for_a_fresh_one(tmp_path):
    chance = random.Random(0)
    for pair in range(40):
        for number, steps in enumerate((range(40), range(25, 50))):
            write_launch(tmp_path / str(pair), number, steps, lambda _: chance.gauss(1, 0.2))
    assert len(continuations(snapshot_of(tmp_path).runs)) == 40


def write_with_table(folder, **settings):
    with SummaryWriter(str(folder)) as writer:
        rows = "\n".join(f"|{key}|{value}|" for key, value in settings.items())
        writer.add_text("hyperparameters", f"|param|value|\n|-|-|\n{rows}")
        for step in range(3):
            writer.add_scalar("return", step, step)


def seed_groups(folder):
    return {name: len(members) for name, members in groups_of(snapshot_of(folder).runs, Grouping(all_but_seed=True))}


def test_the_seeds_of_cleanrl(tmp_path):
    for number, (method, rate) in enumerate((("ppo", 0.1), ("ppo_lstm", 0.1), ("dqn", 0.1), ("dqn", 2.5e-05))):
        for seed in (1, 2):
            name = f"Pong-v5__{method}__{seed}__17419511{number}{seed}"
            write_with_table(tmp_path / name, exp_name=method, seed=seed, lr=rate, cuda=True, target_kl=None)
    hparams = snapshot_of(tmp_path).runs[0].hparams
    assert json.dumps(hparams) == '{"exp_name": "dqn", "seed": 1, "lr": 0.1, "cuda": true, "target_kl": null}'
    names = ["Pong-v5__dqn lr=0.1", "Pong-v5__dqn lr=2.5e-05", "Pong-v5__ppo", "Pong-v5__ppo_lstm"]
    assert seed_groups(tmp_path) == dict.fromkeys(names, 2)


@pytest.mark.parametrize(
    ("runs", "groups"),
    [
        ([("a", 1), ("a", 2), ("b", 1), ("b", 2)], {"exp_name=a": 2, "exp_name=b": 2}),
        ([("a", 1), ("a", 2), ("b", 3), ("b", 4)], {"all seeds": 4}),
        ([("a", 1), ("b", 1), ("c", 2), ("d", 3)], {"all seeds": 4}),
    ],
)
def test_an_experiments_name_splits_groups_only_if_it_repeats_the_seeds(tmp_path, runs, groups):
    for number, (name, seed) in enumerate(runs):
        write_with_table(tmp_path / f"run{number}", exp_name=name, seed=seed)
    assert seed_groups(tmp_path) == groups


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("# Run\r\n\r\n| Name | Value |\r\n| :--- | ---: |\r\n| **lr** | `1e-3` |\r\n\r\na | b", {"lr": 0.001}),
        ("key | value\n--- | ---\nid | 007\nrule | a|b", {"id": "007", "rule": "a|b"}),
        ("|a|b|\n|-|-|\n|x|1|\n|c|d|\n|-|-|\n|y||", {"x": 1, "y": ""}),
        ("|a|b|c|\n|-|-|-|\n|x|1|2|", {}),
        ("plain | text", {}),
    ],
)
def test_markdown_tables(text, settings):
    assert read_markdown_table(text) == settings


@pytest.fixture
def trials(tmp_path):
    """Trainings as PyTorch's `add_hparams` leaves them. The last one logged no curve."""
    for number in range(3):
        with SummaryWriter(str(tmp_path / "logs" / f"trial{number}")) as writer:
            writer.add_text("notes", "text")
            for step in range(5 if number < 2 else 0):
                writer.add_scalar("loss", 10 - step, step)
            writer.add_hparams({"lr": number}, {"accuracy": number / 4, "loss": 1}, name=f"174151716{number}.18")
    return tmp_path / "logs"


def test_hparam_runs_are_merged_only_on_request(trials):
    assert len(tbdesk.load(trials).runs) == 6
    logs = tbdesk.load(trials, merge_hparam_runs=True)
    assert logs.runs == ["trial0", "trial1", "trial2"]
    assert logs.hparams().lr.tolist() == [0, 1, 2]
    values = logs.scalars(runs="1").groupby("tag", observed=True).value.agg(list).to_dict()
    assert values == {"accuracy": [0.25], "hparam/loss": [1], "loss": [10, 9, 8, 7, 6]}
    (note,) = logs.notes
    assert "“loss” of add_hparams is shown as “hparam/loss”" in note


def test_info_mentions_the_flag(trials, capsys):
    assert cli.run(["info", str(trials)]) == 0
    assert "3 runs hold only what add_hparams wrote; --merge-hparam-runs" in capsys.readouterr().out
    assert cli.run(["info", str(trials / "trial0"), "--merge-hparam-runs", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)["runs"]) == ["."]


def test_results_that_were_logged_again_are_all_kept_and_trials_stay_apart(tmp_path):
    for name, rates in (("again", (1, 1)), ("search", (1, 2))):
        with SummaryWriter(str(tmp_path / name)) as writer:
            writer.add_scalar("loss", 1, 0)
            for number, rate in enumerate(rates):
                writer.add_hparams({"lr": rate}, {"accuracy": number}, name=f"{number}")
    logs = tbdesk.load(tmp_path, merge_hparam_runs=True)
    assert logs.runs == ["again", "search", "search/0", "search/1"]
    assert logs.scalars(runs="again", tags="accuracy").value.tolist() == [0, 1]


def test_the_window_has_one_run_for_each_training(app, trials):
    app.drop(trials)
    app.until(lambda: app.panel("scalars") and set(app.grid.charts) == {"accuracy", "loss"})
    selection = app.workbench.selection
    assert {run.name: selection.run_configs[run.key].hparams for run in selection.listed} == {
        f"trial{number}": {"lr": number} for number in range(3)
    }


def test_numpy_scalars_in_yaml_are_numbers(tmp_path):
    numbers = {
        "a": np.float64(1e-4),
        "b": np.float64(0.5),
        "c": np.float32(0.25),
        "d": np.int64(-3),
        "e": np.uint8(200),
    }
    others = {
        "flag": np.True_,
        "name": np.str_("é"),
        "list": [np.int32(1)],
        "type": np.dtype("f4"),
        "z": np.complex64(1),
    }
    (tmp_path / "metrics.csv").write_text("step,loss\n0,1\n")
    expected = '{"a": 0.0001, "b": 0.5, "c": 0.25, "d": -3, "e": 200, "flag": true, "list": [1], "name": "é", '
    expected += '"type": "numpy.dtype", "z": "numpy.scalar(c8)"}'
    for module in ("numpy._core", "numpy.core"):
        (tmp_path / "hparams.yaml").write_text(yaml.dump(numbers | others).replace("numpy._core", module))
        assert json.dumps(snapshot_of(tmp_path).runs[0].hparams, ensure_ascii=False) == expected
