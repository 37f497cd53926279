"""Snapshots and selections that are brought up to date step by step equal those that are made from scratch."""

import json
import random
import shutil

import pytest

from tbdesk.loading.timing import Timing
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import AGE, columns_of, listed_by_table, table_text
from tbdesk.workspace.runs import Grouping
from tests.support import wire
from tests.support.reading import new_session, snapshot_of
from tests.support.sweeps import write_sweep

NAMES = [
    f"{method}_seed{seed}{part}" for method in "ab" for seed in (1, 2, 10) for part in ("", "/train", "/validation")
]
METRICS = Metric("loss"), Metric("loss", Statistic.MIN)


def change_logs(rng, folder, step):
    files = sorted(folder.rglob("*tfevents*"))
    file, kind = (
        rng.choice(files),
        rng.choice(["grow"] * 8 + ["tag", "nan", "run", "launch", "config", "damage", "drop"]),
    )
    if kind == "grow":
        for growing in rng.sample(files, min(2, len(files))):
            wire.append(growing, wire.scalar(step, rng.random()))
    elif kind == "tag":
        wire.append(file, wire.scalar(step, tag=f"tag{rng.randrange(3)}"))
    elif kind == "nan":
        wire.append(file, wire.scalar(step, float("nan")))
    elif kind in ("run", "launch"):
        parent = folder / rng.choice(NAMES) if kind == "run" else file.parent
        wire.write(parent, wire.scalar(step, rng.random()), f"events.out.tfevents.{step}.host")
    elif kind == "config":
        (file.parent / "params.json").write_text(json.dumps({"lr": rng.choice([1, 2]), "pad": "x" * step}))
    elif kind == "damage":
        wire.append(file, wire.flipped(wire.scalar(step), 20) + wire.scalar(step))
    elif len(list(folder.iterdir())) > 2:
        shutil.rmtree(rng.choice(sorted(folder.iterdir())))


def change_choices(rng, selection):
    keys = [run.key for run in rng.sample(selection.runs, 2)]
    rng.choice(
        [
            lambda: selection.tick(keys, rng.random() < 0.5),
            lambda: selection.set_filter(rng.choice(["", "", "a_", "loss > 0.5", "lr <"])),
            lambda: selection.change_table(metrics=METRICS, sort=rng.choice(["", "name", "points", str(METRICS[0])])),
            lambda: selection.change_table(best=rng.choice([0, 0, 3]), descending=rng.random() < 0.5),
            lambda: selection.set_grouping(rng.choice([Grouping(), Grouping(all_but_seed=True), Grouping("^(.)")])),
            lambda: selection.mark(rng.choice(["aliases", "notes", "group_aliases"]), keys, rng.choice(["", "x"])),
            lambda: selection.mark("colours", keys, rng.choice(["", "#102030"])),
            lambda: selection.mark("hidden", keys, rng.random() < 0.5),
            selection.recolour,
        ]
    )()


def described_snapshot(snapshot):
    runs = [(run.key, run.name, run.points, run.non_finite, run.tags(), run.hparams) for run in snapshot.runs]
    summaries = [source.summary for source in snapshot.sources]
    return runs, summaries, snapshot.problems, snapshot.notes, snapshot.bytes_read, snapshot.bytes_found


def described_selection(selection):
    """Runs are compared by identity, so an outdated version of a run is noticed."""
    columns = [column for column in columns_of(selection) if column.id != AGE]  # The age changes with the clock.
    return (
        (selection.runs, selection.hparam_runs, selection.run_configs, selection.listing[:2]),
        (selection.drawn, selection.shown_groups, selection.held_back, selection.partial_groups),
        (selection.catalog.points, selection.catalog.tags, table_text(columns, selection.listed, ",")),
    )


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return write_sweep(tmp_path_factory.mktemp("sweep"))


@pytest.mark.parametrize("seed", range(2))
def test_following_gives_what_a_fresh_start_gives(tmp_path, sweep, seed):
    rng, folder = random.Random(seed), tmp_path / "logs"
    shutil.copytree(sweep / "base_seed0", folder / "base_seed0")  # It has a folder that add_hparams made.
    for name in rng.sample(NAMES, 8):
        wire.write(folder / name, wire.scalars(range(3)))
    session, selection = new_session(timing=Timing(grace=0)), RunSelection(listed_by_table)
    session.open([str(folder)])
    selection.update(session.finish())
    outlines = set()
    for step in range(20, 60):
        change_logs(rng, folder, step)
        session.refresh()
        snapshot = session.finish()
        assert described_snapshot(snapshot) == described_snapshot(snapshot_of(folder))

        # As in the window: a copy takes the snapshot, while the user goes on choosing.
        selection.is_deferred = True
        started = selection.copy()
        refreshed = started.copy()
        refreshed.update(snapshot)
        described_selection(refreshed)
        if rng.random() < 0.5:
            change_choices(rng, selection)
        selection.adopt(started, refreshed)
        if selection.is_stale:
            selection.refresh()
        fresh = RunSelection(listed_by_table)
        fresh.update(snapshot)
        fresh.restore(selection.view())
        assert described_selection(selection) == described_selection(fresh)
        outlines.add(selection.catalog.outline)
    assert 5 < len(outlines) < 36  # Both the short way and the full way were taken.


def test_a_run_that_has_not_changed_stays_the_same_object(tmp_path):
    files = [wire.write(tmp_path / f"run{number}", wire.scalars(range(3))) for number in range(4)]
    session = new_session()
    session.open([str(tmp_path)])
    before = session.finish()
    wire.append(files[2], wire.scalar(3))
    session.refresh()
    after = session.finish()
    assert [old is new for old, new in zip(before.runs, after.runs, strict=True)] == [True, True, False, True]
    assert after.outline == before.outline
    wire.append(files[2], wire.scalar(3, tag="new"))
    session.refresh()
    assert session.finish().outline != after.outline
