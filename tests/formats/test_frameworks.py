"""Folders that the frameworks themselves wrote; see tests/data/frameworks/record.py."""

import json
import os
import pickle
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tbdesk
from tbdesk.formats.configs.parsing import parse_config
from tbdesk.model.launches import continuations
from tbdesk.model.pausing import finish
from tbdesk.runs.grouping import groups_of
from tbdesk.workspace.runs import Grouping
from tests.support import wire
from tests.support.commands import tbdesk as command
from tests.support.places import DATA
from tests.support.reading import snapshot_of
from tests.support.sweeps import selection_of

FRAMEWORKS = DATA / "frameworks"


def points(path, tags=None, **options):
    logs = tbdesk.load(path, **options)
    assert logs.problems == []
    return {
        tag: list(zip(curve.step, curve.value, strict=True))
        for tag, curve in logs.scalars(tags=tags).groupby("tag", observed=True)
    }


def assert_same(events, table):
    """Event files hold float32."""
    assert events and events.keys() <= table.keys()
    for tag, curve in events.items():
        assert [step for step, _ in curve] == [step for step, _ in table[tag]], tag
        assert [value for _, value in curve] == [np.float32(value) for _, value in table[tag]], tag


def without_events(name, tmp_path):
    return shutil.copytree(FRAMEWORKS / name, tmp_path / "copy", ignore=shutil.ignore_patterns("*tfevents*"))


def test_the_trainers_launches_join_into_the_curves_of_its_state(tmp_path):
    tags = "^(train|eval)/(loss|learning_rate|grad_norm)"
    joined = points(FRAMEWORKS / "trainer", tags, join="runs/")
    assert [step for step, _ in joined["train/loss"]] == list(range(2, 41, 2))
    assert_same(joined, points(without_events("trainer", tmp_path), tags))


def test_lightnings_csv_and_events_agree_across_a_restart():
    events, table = (points(FRAMEWORKS / "lightning" / name, "_loss", join="version_") for name in ("events", "csv"))
    assert [step for step, _ in table["train_loss"]] == list(range(1, 40, 2))
    assert_same(events, table)


@pytest.mark.parametrize("name", ["progress.csv", "progress.json"])
def test_stable_baselines_tables_agree_with_its_events(name):
    assert_same(points(FRAMEWORKS / "sb3-tables"), points(FRAMEWORKS / "sb3-tables" / name))


def test_rays_tables_agree_with_its_events(tmp_path):
    events = points(FRAMEWORKS / "ray")
    copy = without_events("ray", tmp_path)
    table = points(copy)
    assert_same(events, table)
    assert table.keys() == events.keys()
    trial = sorted(copy.iterdir())[0]
    assert points(trial / "result.json") == points(trial)
    assert set(tbdesk.load(trial).scalars().wall_time) <= {
        json.loads(line)["timestamp"] for line in (trial / "result.json").read_text().splitlines()
    }


@pytest.mark.parametrize(
    ("name", "labels", "hparams"),
    [
        (
            "trainer-default",
            ["trainer-default"],
            {"learning_rate": 0.02, "lr_scheduler_type": "linear", "model_config.n_embd": 8},
        ),
        ("trainer-default/checkpoint-20", ["checkpoint-20"], {"seed": 42}),
        (
            "lightning/csv",
            ["lightning_logs/version_0", "lightning_logs/version_1"],
            {"data": "data/points", "betas": [0.9, 0.99], "shape.depth.encoder": 1},
        ),
        (
            "ray",
            [
                "00000_0 hidden_width=64,lr=0.1000",
                "00001_1 hidden_width=128,lr=0.1000",
                "00002_2 hidden_width=64,lr=0.3000",
            ],
            {"model.hidden_width": 64},
        ),
        ("hydra", [f"{n} optim.lr={(0.1, 0.3)[n % 2]} seed={n // 2}" for n in range(4)], {"optim.eps": 1e-8}),
        ("hydra/multirun/2026-01-05/10-30-00/1/tensorboard", ["tensorboard"], {"optim.lr": 0.3}),
        ("sb3", ["PPO_1"], {}),
    ],
)
def test_names_and_hyperparameters(name, labels, hparams):
    selection = selection_of(FRAMEWORKS / name)
    assert list(map(selection.label, selection.runs)) == labels
    assert {key: selection.runs[0].hparams[key] for key in hparams} == hparams
    assert not any("/" in key or key.endswith("hub_token") for key in selection.runs[0].hparams)


def test_long_names_of_several_sources():
    selection = selection_of(FRAMEWORKS / "ray", FRAMEWORKS / "hydra")
    assert list(map(selection.label, selection.runs))[2:4] == [
        "ray/00002_2 hidden_width=64,lr=0.3000",
        "hydra/0 optim.lr=0.1 seed=0",
    ]


def test_the_trainers_texts_are_hyperparameters():
    hparams = tbdesk.load(FRAMEWORKS / "trainer").hparams()
    assert list(hparams["learning_rate"]) == [0.02] * 3 and list(hparams["model_config.n_head"]) == [1] * 3


def test_only_the_newest_state_is_read_and_no_time_is_invented():
    snapshot = snapshot_of(folder := FRAMEWORKS / "trainer-default")
    assert {segment.path for segment in snapshot.runs[0].segments} == {str(folder / "checkpoint-40/trainer_state.json")}
    assert snapshot.sources[0].search_stats.logs == 3
    assert tbdesk.load(folder).scalars().wall_time.isna().all()


def test_a_growing_training_is_followed(tmp_path):
    shutil.copytree(FRAMEWORKS / "trainer-default/checkpoint-10", tmp_path / "hf/checkpoint-10")
    table = tmp_path / "pl/metrics.csv"
    table.parent.mkdir()
    table.write_text("step,a\n0,1\n")
    logs = tbdesk.load(tmp_path)
    shutil.copytree(FRAMEWORKS / "trainer-default/checkpoint-30", tmp_path / "hf/checkpoint-30")
    shutil.rmtree(tmp_path / "hf/checkpoint-10")
    table.write_text("a,b,step\n1,,0\n,2,1\n")  # Lightning rewrites the file for each new column.
    frame = logs.reload().scalars(tags="^(a|b|train/loss)$")
    assert list(zip(frame.tag, frame.step, strict=True)) == [
        *(("train/loss", n) for n in range(2, 31, 2)),
        ("a", 0),
        ("b", 1),
    ]
    assert logs.problems == []


def test_a_cut_off_state_keeps_its_first_entries(tmp_path):
    text = (FRAMEWORKS / "trainer-default/checkpoint-40/trainer_state.json").read_text()
    (tmp_path / "trainer_state.json").write_text(text[: text.index('"step": 8')])
    logs = tbdesk.load(tmp_path)
    assert list(logs.scalars(tags="loss").step) == [2, 4, 6]
    assert "3 entries before that were read" in logs.problems[0].message


@pytest.mark.parametrize("width", [0, 23])
def test_ultralytics_results_with_a_resumption(tmp_path, width):
    rows = [
        ("epoch", "time", "train/box_loss", "metrics/mAP50(B)"),
        *((n, 9.5 * n, v, "nan") for n, v in ((1, 5), (2, 4), (3, 9), (4, 9), (3, 3), (4, 2))),
    ]
    (tmp_path / "results.csv").write_text("".join(",".join(f"{cell:>{width}}" for cell in row) + "\n" for row in rows))
    (tmp_path / "args.yaml").write_text("task: detect\nlr0: 0.01\ndevice: null\n")
    logs = tbdesk.load(tmp_path)
    assert list(logs.scalars(tags="^train/box_loss$").value) == [5, 4, 3, 2] and logs.scalars().wall_time.isna().all()
    assert list(logs.scalars(tags="mAP").value.isna()) == [True] * 4 and logs.hparams().loc[".", "lr0"] == 0.01


@pytest.mark.parametrize(
    ("text", "expected", "problem"),
    [
        ("Wall time,Step,Value\n1700000000.5,3,1e30\n", {"Value": [(3, 1e30)]}, ""),
        ("run,tag,step,value\na,x,0,1\nb,x,0,2\na,y,1,3\n", {"a/x": [(0, 1)], "a/y": [(1, 3)], "b/x": [(0, 2)]}, ""),
        ("My run\n\nEpoch;Loss;Note\r\n1;0,5;fine\r\n2;2,5e-3;ok\r\n", {"Loss": [(1, 0.5), (2, 0.0025)]}, ""),
        ("epoch,step,a\n0,0,1\n0,1,2\n1,0,3\n1,1,4\n", {"a": [(0, 1), (1, 2), (2, 3), (3, 4)]}, ""),
        (
            "step,a,b\n0,1,5\n1,oops,6\n2,3,\n",
            {"a": [(0, 1), (2, 3)], "b": [(0, 5), (1, 6)]},
            "line 3 has “oops” as “a”",
        ),
        ("epoch,a\n0.5,7\n1.0,8\n", {"a": [(0, 7), (1, 8)], "epoch": [(0, 0.5), (1, 1)]}, ""),
        (
            '{"step": 1, "a": {"b": 2}, "c": "x"}\n{oops\n{"step": "2", "d": "1.0"}\n',
            {"a/b": [(1, 2)], "d": [(2, 1)]},
            "line 2 is not a JSON",
        ),
    ],
)
def test_any_table_opens_by_itself(tmp_path, text, expected, problem):
    (path := tmp_path / "log.txt").write_text(text)
    logs = tbdesk.load(path)
    frame = logs.scalars()
    assert {
        tag: list(zip(frame[frame.tag == tag].step, frame[frame.tag == tag].value, strict=True)) for tag in expected
    } == expected
    assert set(frame.tag) - {"epoch"} == expected.keys() - {"epoch"}
    assert [problem in listed.message for listed in logs.problems] == ([True] if problem else [])


@given(
    st.lists(st.sampled_from([*',,,\n\n\n;"1-', "2.5", "nan", "1e999", "x", "step", "epoch", "9" * 30]), max_size=30),
    st.sampled_from(["step,a\n", "epoch,time,tag,value\n", '{"step": 1}\n']),
)
def test_no_table_causes_an_internal_error(tmp_path_factory, pieces, header):
    (path := tmp_path_factory.mktemp("t") / "metrics.csv").write_text(header + "".join(pieces))
    assert not [problem for problem in snapshot_of(path).problems if "error in tbdesk" in problem.message]


def config(text, name="hparams.yaml"):
    problems = []
    found = finish(parse_config(name, name, text.encode() if isinstance(text, str) else text, problems))
    return found.hparams, " ".join(problem.message for problem in problems)


def test_yaml_tags_are_inert(tmp_path):
    text = f"""
        base: &base {{lr: 1e-4, name: '007', on: yes}}
        more: {{<<: *base, lr: .inf}}
        run: !!python/object/apply:os.mkdir [{tmp_path}/made]
        space: !!python/object:argparse.Namespace {{depth: 2, _hidden: 1}}
        self: &self [*self]
    """
    assert config(text) == (
        {
            "base.lr": 1e-4,
            "base.name": "007",
            "base.on": True,
            "more.lr": float("inf"),
            "more.name": "007",
            "more.on": True,
        }
        | {"run": f"mkdir({tmp_path}/made)", "space.depth": 2, "self": [None]},
        "",
    )
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{l: *a{n - 1}, r: *a{n - 1}}}\n" for n in range(1, 90)),
            "only its first 2,000",
        ),
        (
            "a0: &a0 {}\n" + "".join(f"a{n}: &a{n} {{l: *a{n - 1}, r: *a{n - 1}}}\n" for n in range(1, 45)),
            "first 200,000 values",
        ),
        ("a: " + "[" * 60, "nested over 50"),
        ("a: " + "[" * 100_000, "nest"),
        ("a: 1\nb: [\n", "line 3"),
    ],
    ids=["aliases", "empty aliases", "depth", "great depth", "cut off"],
)
def test_yaml_is_bounded(text, message):
    hparams, problems = config(text)
    assert message in problems and len(hparams) <= 2000


def test_the_trainers_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with zipfile.ZipFile(path := tmp_path / "args.bin", "w") as archive:
        archive.writestr("args/data.pkl", pickle.dumps({"lr": 0.5, "hub_token": "secret", "trap": Trap()}, 2))
    assert config(path.read_bytes(), "training_args.bin") == ({"lr": 0.5, "trap": str(tmp_path / "made")}, "")
    assert not (tmp_path / "made").exists() and "torch.save" in config(b"junk", "training_args.bin")[1]


def test_all_but_the_seed_ignores_paths_dates_and_run_names(tmp_path):
    for number, (model, seed) in enumerate((model, seed) for model in ("org/bert", "org/t5") for seed in (0, 1)):
        settings = {
            "output_dir": f"o{number}",
            "run_name": f"r{number}",
            "began": f"2026-01-0{1 + number // 3}",
            "vocab": f"/x/{number}",
        }
        for part in ("train", "validation"):
            wire.write(tmp_path / f"job{number}" / part, wire.scalars(range(3)))
        (tmp_path / f"job{number}/params.json").write_text(json.dumps({"model_path": model, "seed": seed, **settings}))
    selection = selection_of(tmp_path)
    groups = groups_of(selection.runs, Grouping(all_but_seed=True))
    assert [(name, len(members)) for name, members in groups] == [
        (f"model_path=org/{model}/{part}", 2) for model in ("bert", "t5") for part in ("train", "validation")
    ]
    assert [run.slot for run in selection.shown] == [0, 8, 1, 9, 2, 10, 3, 11]
    selection.set_grouping(Grouping(all_but_seed=True))
    assert [group.slot for group in selection.shown_groups] == [0, 8, 1, 9]


def test_only_launches_that_continue_each_other_are_suggested(tmp_path):
    launches = [(0, 0, 50), (1, 0, 50), (0, 40, 100), (1, 51, 100), (2, 0, 9), (2, 500, 600)]
    for number, (seed, first, last) in enumerate(launches):
        wire.write(
            folder := tmp_path / f"version_{number}", wire.scalars(range(first, last), since=wire.START + 1000 * number)
        )
        (folder / "hparams.yaml").write_text(f"seed: {seed}")
    assert [[run.name[-1] for run in chain] for chain in continuations(snapshot_of(tmp_path).runs)] == [
        ["0", "2"],
        ["1", "3"],
    ]


@pytest.mark.parametrize(("first", "chains"), [(0, 0), (10, 0), (11, 1), (110, 1), (111, 0)])
def test_a_continuation_begins_over_a_stride_after_the_start_and_within_two_of_the_end(tmp_path, first, chains):
    wire.write(tmp_path / "a", wire.scalars(range(0, 100, 10)))
    wire.write(tmp_path / "b", wire.scalars(range(first, 300, 10), since=wire.START + 1000))
    assert len(continuations(snapshot_of(tmp_path).runs)) == chains


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("version_", ["csv/lightning_logs", "events/lightning_logs"]),
        ("(.*)/lightning_logs", ["csv", "events"]),
        ("^csv", ["csv/lightning_logs", "events/lightning_logs/version_0", "events/lightning_logs/version_1"]),
    ],
)
def test_join_names_the_runs(pattern, names):
    assert (
        list(json.loads(command("info", FRAMEWORKS / "lightning", "--join", pattern, "--json").stdout)["runs"]) == names
    )


def test_unrelated_files_become_neither_runs_nor_jobs(tmp_path):
    events = wire.write(tmp_path / "real", wire.scalars(range(3)))
    wire.write(tmp_path / "wandb/run-1/files", events.read_bytes())
    jobs = (DATA / "jobs/sacct/parsable2.txt").read_text()
    for name, text in {
        "real/checkpoint-5/jobs.txt": jobs,
        "real/checkpoint-5/shard/metrics.csv": "step,a\n0,1\n",
        "code/pyproject.toml": "",
        "code/tests/data/results.csv": "epoch,a\n0,1\n",
        "code/pkg/__init__.py": "",
        "code/pkg/example.txt": jobs,
        "code/conf/args.yaml": "[not: yaml",
        **{f"images/n{group}/{n}.jpg": "" for group in range(30) for n in range(12)},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (source,) = (snapshot := snapshot_of(tmp_path)).sources
    assert [(run.name, run.scalar_tags) for run in source.datasets] == [("real", {"loss"})] and not snapshot.problems
    assert source.search_stats.logs == 1 and "images/n*" in source.search_stats.skipped


def test_exclude():
    done = command(
        "export",
        FRAMEWORKS,
        "-o",
        "-",
        *(f"--exclude={glob}" for glob in ("[hrs]*", "trainer*", "csv/*/version_0/", "*tfevents*")),
    )
    assert {line.split(",")[0] for line in done.stdout.splitlines()[1:]} == {"lightning/csv/lightning_logs/version_1"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("epoch,split,loss\n0,train,1\n0,val,2\n", {"train/loss": [(0, 1)], "val/loss": [(0, 2)]}),
        ("seed,step,loss\n0,5,1\n1,5,2\n", {"0/loss": [(5, 1)], "1/loss": [(5, 2)]}),
        ("step,seed,acc\n0,7,50%\n", {"seed": [(0, 7)], "acc": [(0, 50)]}),
    ],
)
def test_rows_of_several_curves_and_percentages(tmp_path, text, expected):
    (path := tmp_path / "own.csv").write_text(text)
    assert points(path) == expected


def test_exclude_takes_a_path_as_the_shell_completes_it():
    done = command("info", "lightning/", "--exclude", "./lightning/csv/", "--json", cwd=FRAMEWORKS)
    assert {name.startswith("csv") for name in json.loads(done.stdout)["runs"]} == {False}


def test_infinite_epochs(tmp_path):
    (tmp_path / "metrics.csv").write_text("epoch,step,loss\ninf,1,1\ninf,2,1\n")
    snapshot = snapshot_of(tmp_path)
    assert not snapshot.problems and snapshot.runs[0].points == 4
