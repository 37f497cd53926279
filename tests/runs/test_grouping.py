import pytest

from tbdesk.model.run import Run, Segment
from tbdesk.model.snapshot import SearchStats, Snapshot, Source
from tbdesk.runs.grouping import groups_of, has_seeds
from tbdesk.runs.selection import RunSelection
from tbdesk.workspace.runs import Grouping

SEEDS = Grouping(all_but_seed=True)


def run(name, points=9, time=0, **hparams):
    return Run(name, name, name, [Segment("", None, 0, time, time, {}, {"loss": None}, points, 0, hparams)])


def names(runs, grouping):
    return {group.name: [member.name for member in group.runs_with("loss")] for group in groups_of(runs, grouping)}


def test_by_pattern():
    runs = [run(name) for name in ("a/1", "a/2", "b/1", "a")]
    assert names(runs, Grouping(r"(\w)/")) == {"a": ["a/1", "a/2"], "b": ["b/1"], "a #2": ["a"]}
    assert names(runs, Grouping(r"\d")) == {"1": ["a/1", "b/1"], "2": ["a/2"], "a": ["a"]}


def test_by_hyperparameters():
    runs = [run("a", lr=1, wd=None), run("b", lr=1.0, wd=2), run("c", lr=1e-3), run("d")]
    assert names(runs, Grouping(keys=("lr",))) == {"lr=1": ["a", "b"], "lr=0.001": ["c"], "d": ["d"]}
    assert list(names(runs, Grouping(keys=("lr", "wd")))) == ["lr=1, wd=None", "lr=1, wd=2", "lr=0.001", "d"]


@pytest.mark.parametrize("key", ["seed", "train.seed", "SEED", "random_seed", "dataSeed", "random_state"])
def test_seeds_among_hyperparameters(key):
    runs = [run(f"t{n}", lr=n // 2, same=1, **{key: n % 2}) for n in range(4)]
    assert names(runs, SEEDS) == {"lr=0": ["t0", "t1"], "lr=1": ["t2", "t3"]}


def test_seeds_in_names():
    runs = [run(name) for name in ("a/seed0/train", "a/seed1/train", "a/seed0/val", "b_Seed=1", "b_Seed=22", "reseed1")]
    assert {name: len(members) for name, members in names(runs, SEEDS).items()} == {
        "a/train": 2,
        "a/val": 1,
        "b": 2,
        "reseed1": 1,
    }
    assert not has_seeds([run("seed0", lr=1), run("seed1", lr=2), run("x", seeds_per_gpu=1), run("y", seeds_per_gpu=2)])


def test_hyperparameters_from_a_folder_below_or_above():
    below = [item for n in range(2) for item in (run(f"r{n}"), run(f"r{n}/1700000000.1", points=1, seed=n, lr=1))]
    assert names(below, Grouping(keys=("lr",))) == {"lr=1": ["r0", "r1"]}
    above = [item for n in range(2) for item in (run(f"r{n}", seed=n), run(f"r{n}/val"))]
    assert names(above, SEEDS) == {"all seeds": ["r0", "r1"], "all seeds/val": ["r0/val", "r1/val"]}
    trials = [run("."), run("t0", points=1, lr=1), run("t1", points=1, lr=2)]
    assert names(trials, Grouping(keys=("lr",))) == {".": ["."], "lr=1": ["t0"], "lr=2": ["t1"]}


def test_the_limit_never_splits_a_group():
    runs = [run(f"c{n % 70}/seed{n // 70}", time=n) for n in range(210)]
    source = Source("/", "", tuple(runs), (), SearchStats(), loading=False, cancelled=False)
    selection = RunSelection()
    selection.update(Snapshot((source,)))
    assert len(selection.shown) == 50
    selection.set_grouping(SEEDS)
    assert [(shown.group.name, len(shown.group.members)) for shown in selection.shown_groups] == [
        (f"c{n}", 3) for n in range(20, 70)
    ]
    selection.set_grouping(Grouping())
    assert len(selection.shown) == 50 and not selection.shown_groups


def test_groups_that_merge_while_loading_get_the_first_colours():
    def slots_after(has_hparams, loading):
        runs = [run(f"{algo}/{n}", **({"algo": algo} if has_hparams else {})) for algo in "abc" for n in range(8)]
        selection.update(Snapshot((Source("/", "", tuple(runs), (), SearchStats(), loading, cancelled=False),)))
        return [shown.slot for shown in selection.shown_groups]

    selection = RunSelection()
    selection.set_grouping(Grouping(keys=("algo",)))
    assert len(slots_after(has_hparams=False, loading=True)) == 24
    assert slots_after(has_hparams=True, loading=False) == [0, 1, 2]
