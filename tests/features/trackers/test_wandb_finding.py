"""Where W&B logs are found, and what their runs are called."""

import shutil

import pytest

import tbdesk
from tests.support import wandb_logs as logs
from tests.support import wire
from tests.support.places import DATA
from tests.support.reading import follow_until, new_session, only_run, snapshot_of

EVENTS = "events.out.tfevents.1.host"


def names(*paths):
    return [run.name for run in snapshot_of(*paths).runs]


def test_a_run_is_found_from_any_level_and_once(tmp_path):
    path = logs.write(tmp_path / "a/wandb/b", [logs.start("first"), *logs.losses(range(3)), logs.finish()])
    launch, folder = path.parent, path.parent.parent
    (folder / "latest-run").symlink_to(launch.name)
    lines = b"".join(b"step %d loss %d.5\n" % (step, step) for step in range(30))
    wire.write(launch / "files", lines, "output.log")
    wire.write(launch / "files", b'{"loss": 0.5, "_step": 2, "_runtime": 1.5}', "wandb-summary.json")
    wire.write(launch / "files", b"lr:\n  value: 0.1\n", "config.yaml")
    wire.write(launch / "logs", lines, "debug.log")
    assert names(tmp_path) == ["a/wandb/b/wandb/first"]
    assert [names(place) for place in (folder, launch, path, folder / "latest-run")] == [["first"]] * 4
    assert names(shutil.copy(path, tmp_path / "renamed.bin")) == ["first"]
    copy = shutil.copytree(folder.parent, tmp_path / "copy")  # The link becomes a folder.
    assert (names(copy), names(copy / "wandb")) == (["wandb/first"], ["first"])
    assert tbdesk.load(copy, exclude=launch.name).runs == []


def test_alike_names_get_their_ids_and_keep_their_keys(tmp_path):
    logs.write(tmp_path, [logs.start("base")], "one")
    key = only_run(tmp_path).key
    logs.write(tmp_path, [logs.start("base")], "two")
    logs.write(tmp_path, [logs.start("two")], "same-start-1")
    logs.write(tmp_path, [], "unnamed")
    logs.write(tmp_path, [logs.start("unnamed")], "same-start-2")
    logs.write(tmp_path, [logs.start("unnamed")], "same-start-3")
    runs = {run.name.removeprefix("wandb/"): run.key for run in snapshot_of(tmp_path).runs}
    assert list(runs) == ["one/base", "same-start-2/unnamed", "same-start-3/unnamed", "two", "two/base", "unnamed"]
    assert runs["one/base"] == key


def test_a_live_run_gets_its_name_when_it_is_saved(tmp_path):
    path = logs.write(tmp_path, b"")
    session = new_session()
    session.open([str(tmp_path)])
    (before,) = session.finish().runs
    assert (before.name, before.tracked.state) == ("wandb/abcd1234", "running")
    wire.append(path, logs.framed([logs.start("named"), *logs.losses(range(3)), logs.finish()]))
    session.refresh()
    (after,) = follow_until(session, lambda snapshot: snapshot.runs[0].points).runs
    assert (after.key, after.name, after.tracked.state) == (before.key, "wandb/named", "finished")


def synced_run(top, folders, file_names=(EVENTS,), run_id="abcd1234", since=wire.START):
    """Logs `loss` through event files, and `extra` directly."""
    records = [logs.start("known", {"id": run_id}, time=since)]
    for folder in folders:
        wire.write(top / folder, wire.scalars([0, 10], since=since))
        prefix = f"{folder.rpartition('/')[2]}/" if len(folders) > 1 else ""
        records += logs.synced(f"/elsewhere/{folder}", *file_names)
        copies = ({f"{prefix}loss": step, f"{prefix}global_step": step} for step in (0, 10))
        records += [logs.row(number, values, time=since + 10 * number) for number, values in enumerate(copies)]
    return logs.write(top, [*records, logs.row(5, {"extra": 1}, time=since + 11), logs.finish()], run_id)


@pytest.mark.parametrize("file_names", [(EVENTS,), ()])
def test_a_synced_run_is_shown_once_as_its_event_files(tmp_path, file_names):
    synced_run(tmp_path, ["runs/a/train", "runs/a/val"], file_names, "one")
    synced_run(tmp_path, ["runs/b/train"], file_names, "two")
    wire.write(tmp_path / "runs/c", wire.scalars([0, 10]))
    for sources in ([tmp_path], [tmp_path / "runs", tmp_path / "wandb"]):
        snapshot = snapshot_of(*sources)
        assert [(run.name, run.hparams, sorted(run.scalar_tags), run.points) for run in snapshot.runs] == [
            ("runs/a/train", {"id": "one"}, ["extra", "loss"], 3),
            ("runs/a/val", {"id": "one"}, ["loss"], 2),
            ("runs/b/train", {"id": "two"}, ["extra", "loss"], 3),
            ("runs/c", {}, ["loss"], 2),
        ]
        assert snapshot.notes == snapshot.problems == ()


@pytest.mark.parametrize("file_names", [(EVENTS,), ()])
def test_a_synced_run_is_not_taken_for_a_later_run_in_the_same_folder(tmp_path, file_names):
    synced_run(tmp_path, ["runs/a"], file_names)
    (tmp_path / "runs/a" / EVENTS).unlink()
    wire.write(tmp_path / "runs/a", wire.scalars([0], since=wire.START + 999), "events.out.tfevents.2.host")
    assert names(tmp_path) == ["runs/a", "wandb/known"]


@pytest.mark.parametrize("link", [lambda file, to: to.symlink_to(file), shutil.copy])
def test_event_files_in_a_run_folder_keep_their_released_name(tmp_path, link):
    launch = synced_run(tmp_path, ["runs/a"]).parent
    (launch / "files").mkdir()
    link(tmp_path / "runs/a" / EVENTS, launch / "files" / EVENTS)
    assert names(tmp_path) == ["runs/a"]
    run = only_run(tmp_path / "wandb")
    assert (run.name, run.hparams) == (f"{launch.name}/files", {"id": "abcd1234"})


def check_baseline(place, name):
    loaded = tbdesk.load(str(place))
    assert name in loaded.runs
    runs = f"^{name}$"
    assert (len(loaded.scalars(runs=runs)), len(loaded.images(runs=runs)), len(loaded.histograms(runs=runs))) == (
        156,
        5,
        24,
    )
    assert all("was killed" in problem.message for problem in loaded.problems)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_in_an_archive(tmp_path, kind):
    check_baseline(shutil.make_archive(tmp_path / "packed", kind, DATA / "trackers/wandb-0.32"), "wandb/baseline")


def test_wandb_does_not_change_the_other_names_in_an_archive(tmp_path):
    wire.write(tmp_path / "top/runs/a", wire.scalars([0]))
    logs.write(tmp_path / "top", [logs.start("b")])
    assert names(shutil.make_archive(tmp_path / "runs", "zip", tmp_path / "top")) == ["a", "wandb/b"]


@pytest.mark.parametrize("kind", ["asyncssh", "mock s3"])
def test_on_another_machine(serve, kind):
    server = serve(kind)
    folder = shutil.copytree(DATA / "trackers/wandb-0.32/wandb", server.folder / "wandb")
    check_baseline(server.url, "wandb/baseline")
    check_baseline(f"{server.url}/wandb/{next(folder.glob('*0x1/*.wandb')).relative_to(folder)}", "baseline")
