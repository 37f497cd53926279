"""Facets and confidence intervals in `plot` and `export`."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import tbdesk
from tbdesk import cli
from tests.support.rl_sweep import write_rl_sweep, write_run

FACETS = ["--group-seeds", "--facet-by", "env"]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return write_rl_sweep(tmp_path_factory.mktemp("rl"), environments=4, seeds=3, points=10)


def run(*arguments):
    return cli.run(list(map(str, arguments)))


def texts_of(path):
    """Returns each text of an SVG file with its place."""
    found = re.findall(r'<text[^>]* x="([^"]*)" y="([^"]*)"[^>]*>\s*([^<]*)</text>', path.read_text())
    return [(text, float(x), float(y)) for x, y, text in found]


@pytest.fixture
def plot(application, tmp_path):
    def draw(logs, *flags):
        assert run("plot", logs, *flags, "-o", tmp_path / "a.svg") == 0
        return [text for text, _, _ in texts_of(tmp_path / "a.svg")]

    return draw


def test_export_gives_each_facet_its_own_numbers(tmp_path):
    values = {"Ant": [1, 2, 6], "Hopper": [10, 10, 10]}
    for env, seed in np.ndindex(2, 3):
        name = list(values)[env]
        points = {"r": [(step, values[name][seed]) for step in range(2 + seed)]}
        write_run(tmp_path / "logs" / "ppo" / name / f"seed{seed}", points, env=name)
    flags = [tmp_path / "logs", *FACETS, "--band", "ci95", "--end-at-shortest"]
    assert run("export", *flags, "-o", tmp_path / "a.csv") == run("export", *flags, "-o", tmp_path / "a.parquet") == 0
    table = pd.read_csv(tmp_path / "a.csv")
    assert ",".join(table) == "group,facet,tag,step,mean,std,min,max,count,ci_low,ci_high"
    assert table[["facet", "step", "mean"]].values.tolist() == [
        [env, step, np.mean(values[env])] for env in values for step in (0, 1)
    ]
    half_width = 4.302652729749462 * (7 / 3) ** 0.5
    assert table.ci_high.tolist() == pytest.approx([3 + half_width] * 2 + [10] * 2)
    assert pd.read_parquet(tmp_path / "a.parquet").facet.tolist() == table.facet.tolist()


def test_the_grid_has_one_legend_and_one_label_for_each_axis(plot, sweep, tmp_path):
    texts = plot(sweep, *FACETS, "--grid-columns", 2, "--label", "ppo=PPO", "--legend", "inside")
    once = ["PPO (3 runs)", "sac (3 runs)", "td3 (3 runs)", "episode/return", "train/loss", "Step"]
    assert [texts.count(text) for text in once] == [1] * len(once)
    assert (texts.count("Ant"), texts.count("1M")) == (2, 4)  # Each tag has a grid, whose lowest row has the ticks.
    titles = [y for text, _, y in texts_of(tmp_path / "a.svg") if text in ("Ant", "HalfCheetah", "Hopper", "Humanoid")]
    assert np.unique(titles, return_counts=True)[1].tolist() == [2] * 4


def test_a_shared_y_axis_has_its_ticks_on_the_left_only(plot, sweep):
    flags = [*FACETS, "--tags", "return", "--grid-columns", 4]
    assert plot(sweep, *flags).count("0") == 4 + 4
    assert plot(sweep, *flags, "--share-y").count("0") == 4 + 1


def test_a_method_keeps_its_colour_where_others_are_missing(application, tmp_path, capsys):
    for name in ("a/x", "b/x", "b/y", "stray"):
        write_run(tmp_path / "logs" / name, {"r": [(0, 0), (9, 1 + len(name) + (name[0] == "b"))]})
    flags = ["--facet-by-name", "/(.)", "--grid-columns", 3, "--legend", "none", "--dpi", 96]
    assert run("plot", tmp_path / "logs", *flags, "-o", tmp_path / "a.png") == 0
    assert "captures nothing in the name of 1 run; see the facet “(no match)” for stray" in capsys.readouterr().err
    red, green, blue = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"), int).T
    is_blue, is_orange = (blue - red > 100) & (blue - green > 30), red - blue > 100
    assert [part.any() for part in np.array_split(is_blue, 9)[1::3]] == [True, False, False]
    assert [part.any() for part in np.array_split(is_orange, 9)[1::3]] == [True, True, False]


def test_the_legend_tells_of_missing_runs(plot, sweep):
    assert "ppo (2 to 3 runs)" in plot(sweep, *FACETS, "--tags", "return", "--runs", "^(?!ppo/Ant/seed0)")


def test_a_column_grows_and_keeps_the_size_of_its_text(application, sweep, tmp_path, capsys):
    assert run("plot", sweep, *FACETS, "--preset", "column", "--dpi", 100, "-o", tmp_path / "a.png") == 0
    width, height = Image.open(tmp_path / "a.png").size
    assert width == 325 and 400 < height < 550 and "shrinks" not in capsys.readouterr().err


def test_grid_columns_without_facets(plot, sweep, tmp_path):
    plot(sweep, "--group-by-hparam", "algo", "--grid-columns", 1)
    tops = [y for text, _, y in texts_of(tmp_path / "a.svg") if text in ("episode/return", "train/loss")]
    assert len(set(tops)) == 2


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("plot", ["--facet-by", "evn"], "no run has the hyperparameter 'evn'; these would work: algo, env, seed"),
        ("export", ["--group-seeds", "--facet-by-name", "Pong"], "“Pong” captures nothing"),
        ("plot", ["--group-by-hparam", "alg"], "'alg'; these would work: algo, env, seed"),
        ("plot", ["--share-y"], "--share-y needs facets"),
        ("export", ["--facet-by", "env"], "add --group-by"),
        ("plot", ["--end-at-shortest"], "needs --group-by"),
        ("plot", [*FACETS, "--grid-columns", "0"], "must be from 1 to 100"),
    ],
)
def test_mistakes(sweep, tmp_path, capsys, command, flags, message):
    try:
        status = run(command, sweep, *flags, "-o", tmp_path / ("a.png" if command == "plot" else "a.csv"))
    except SystemExit as stop:
        status = stop.code
    assert status in (1, 2) and message in capsys.readouterr().err


def test_flags_change_the_statistics_of_a_workspace(plot, sweep, tmp_path):
    grouping = {"all_but_seed": True, "band": "sem", "facets": {"keys": ["env"]}}
    workspace = tmp_path / "a.tbdesk"
    workspace.write_text(json.dumps({"version": 1, "sources": [str(sweep)], "view": {"runs": {"grouping": grouping}}}))
    texts = " ".join(plot(workspace, "--tags", "return", "--centre", "median", "--end-at-shortest"))
    assert all(part in texts for part in ("Hopper", "median", "standard error", "until the first run ends"))
    table = tbdesk.load(workspace).groups(centre="iqm", band="ci95")
    assert list(table)[-3:] == ["iqm", "ci_low", "ci_high"] and table.facet.nunique() == 4


def test_a_hyperparameter_given_as_a_pattern_gets_the_right_flag(sweep, tmp_path, capsys):
    assert run("export", sweep, "--group-by", "algo", "-o", tmp_path / "a.csv") == 0
    assert "'algo' is a hyperparameter; to group by it, use --group-by-hparam" in capsys.readouterr().err
