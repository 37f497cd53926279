"""The runs of a plugin work wherever runs do, and a faulty plugin costs only its own runs."""

import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tbdesk
from tbdesk import cli
from tbdesk.formats.plugins.collector import CheckingCollector
from tbdesk.storage.errors import Interrupted
from tests.support import wire
from tests.support.commands import tbdesk as run_command
from tests.support.places import ROOT
from tests.support.reading import follow_until, snapshot_of


def names(snapshot):
    return [run.name for run in snapshot.runs if run.points]


def values(run, tag="loss"):
    return [value for segment in run.segments for value in segment.scalars[tag].values.tolist()]


def test_the_example_is_short():
    files = ROOT / "examples/plugin/tbdesk_points.py", ROOT / "examples/plugin/pyproject.toml"
    assert sum(len(file.read_text().splitlines()) for file in files) < 80


def test_load_and_the_commands(site, mixed, tmp_path, capsys):
    site.install_example()
    logs = tbdesk.load(mixed)
    assert (logs.runs, logs.problems, logs.notes) == (["events", "fast", "slow"], [], [])
    assert logs.hparams()["lr"].to_dict() == {"fast": 0.1, "slow": 0.01}
    assert logs.scalars(runs="fast", tags="loss")[["step", "value"]].values[:2].tolist() == [[0, 2], [10, 1.213]]
    assert cli.run(["info", str(mixed), "--json", "--strict"]) == 0
    assert len(json.loads(capsys.readouterr().out)["runs"]) == 3
    assert cli.run(["export", str(mixed), "--where", "lr > 0.05", "-o", str(tmp_path / "a.csv")]) == 0
    assert {row.split(",")[0] for row in (tmp_path / "a.csv").read_text().splitlines()} == {"run", "fast"}


@pytest.mark.slow
def test_pictures_and_reports(site, mixed, tmp_path):
    site.install_example()
    for command, name in (("plot", "a.svg"), ("report", "a.html")):
        assert run_command(command, mixed, "--strict", "-o", tmp_path / name).returncode == 0
        assert "accuracy" in (tmp_path / name).read_text()
    tbdesk.load(mixed).plot(tags="accuracy").save(tmp_path / "b.svg")
    assert "slow" in (tmp_path / "b.svg").read_text()


@pytest.mark.slow
def test_on_a_cluster_every_worker_needs_the_plugin(site, mixed, tmp_path):
    from distributed import LocalCluster

    site.install_example()
    local = run_command("export", mixed, "-o", "-").stdout
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        export = ("export", mixed, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "a.csv")
        assert run_command(*export).returncode == 0
        assert (tmp_path / "a.csv").read_text() == local
        client_site = shutil.copytree(site.folder, tmp_path / "client")
        site.uninstall("points")
        done = run_command(*export, env={"PYTHONPATH": f"{client_site}:{ROOT}"})
        assert done.returncode == 1 and "lacks the plugin points" in done.stderr


@pytest.mark.slow
def test_a_file_in_a_bucket(site, mixed, serve):
    site.install_example()
    server = serve("mock s3")
    shutil.copytree(mixed, server.folder, dirs_exist_ok=True)
    snapshot = snapshot_of(server.url)
    assert names(snapshot) == ["events", "fast", "slow"] and not snapshot.problems


def test_a_lone_file_an_archive_a_link_and_an_excluded_file(site, mixed, tmp_path):
    site.install_example()
    assert snapshot_of(mixed / "fast.points").runs[0].points == 12
    archive = shutil.make_archive(tmp_path / "logs", "zip", mixed)
    assert tbdesk.load(archive).runs == ["events", "fast", "slow"]
    assert tbdesk.load(mixed, exclude="slow.points").runs == ["events", "fast"]
    if sys.platform != "win32":
        (mixed / "slow.points").rename(tmp_path / "elsewhere")
        (mixed / "slow.points").symlink_to(tmp_path / "elsewhere")
        assert names(snapshot_of(mixed)) == ["events", "fast", "slow"]


def test_built_in_readers_keep_their_files_and_tags(site, tmp_path):
    site.install_with("greedy", "reader", recognises="lambda name, head: True")
    wire.write(tmp_path / "logs", wire.scalars(range(3)))
    (tmp_path / "logs/metrics.csv").write_text("step,csv\n0,1\n1,2\n")
    (tmp_path / "logs/other.log").write_text("at 0 loss 99\nat 0 extra 5\n")
    snapshot = snapshot_of(tmp_path / "logs")
    (run,) = snapshot.runs
    assert run.scalar_tags == {"loss", "csv", "extra"} and run.segments[0].scalars["loss"].size == 3
    assert not snapshot.problems and not any("nothing was recognised" in note.message for note in snapshot.notes)


def test_a_growing_file_of_several_runs(site, tmp_path, opened, timing):
    read = """
def read(data, collector):
    for step, name in enumerate(data.decode().split()[1:]):
        collector.add_scalar("loss", step, step, wall_time=1e9 + step, run=name)
"""
    site.install_with("many", "reader", read, read="read", recognises="lambda name, head: head.startswith(b'MANY')")
    timing.update(poll=0.02, full_poll=0.02)
    path = tmp_path / "logs/sweep.many"
    path.parent.mkdir()
    path.touch()
    session = opened(path.parent)
    assert not session.finish().runs
    path.write_text("MANY a b ../c")
    first = follow_until(session, lambda snapshot: names(snapshot) == ["_/c", "a", "b"])
    with path.open("a") as file:
        file.write(" b")
    second = follow_until(session, lambda snapshot: values(snapshot.runs[2]) == [1, 3])
    assert second.runs[1] is first.runs[1] and second.runs[2].last_time == 1e9 + 3
    path.write_text("MANY b")
    follow_until(session, lambda snapshot: [run.name for run in snapshot.runs] == ["b"])


def test_nothing_is_stale_when_a_plugin_comes_changes_and_goes(site, mixed):
    assert names(snapshot_of(mixed)) == ["events"]
    site.install_example()
    assert values(snapshot_of(mixed).runs[1])[0] == 2
    site.install_with("points", "reader", read="lambda data, collector: collector.add_scalar('loss', 7, 0)")
    assert values(snapshot_of(mixed).runs[1]) == [7]
    site.uninstall("points")
    assert names(snapshot_of(mixed)) == ["events"]


def test_damage_is_reported_with_its_place(site, tmp_path):
    site.install_example()
    path = tmp_path / "a.points"
    path.write_bytes(b"\xef\xbb\xbfat 0 loss 1\r\nat x loss 2\r\n" + b"what\r\n" * 30 + b"at 2 loss 3\r\nat 3 loss 0.")
    snapshot = snapshot_of(path)
    assert values(snapshot.runs[0]) == [1, 3]
    assert snapshot.problems[0].path == str(path) and snapshot.problems[0].message.startswith("line 2: invalid")
    assert len(snapshot.problems) == 21 and snapshot.problems[-1].message == "it has 12 more problems"


def test_a_file_past_the_limit_is_refused(site, tmp_path):
    site.install_example()
    with (tmp_path / "a.points").open("wb") as file:
        file.truncate((256 << 20) + 1)
    assert snapshot_of(tmp_path / "a.points").problems[0].message == "cannot be read: it is larger than 256 MiB"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import not_installed", "ModuleNotFoundError: No module named 'not_installed' (tbdesk_bad.py, line "),
        ("def (", "SyntaxError"),
        ("sys.exit(3)", "it called sys.exit(3)"),
        ("del PLUGIN", "has no attribute 'PLUGIN'"),
        ("PLUGIN = {}", "is of the type dict, and not a tbdesk.plugin.Plugin"),
        ("PLUGIN = replace(PLUGIN, interface_version=2)", "needs version 2 of the interface, but this tbdesk has 1"),
        ("PLUGIN = replace(PLUGIN, interface_version='1')", "not a whole number"),
        ("PLUGIN = Plugin(interface_version=1)", "neither a reader nor a panel"),
        ("PLUGIN = replace(PLUGIN, reader=read)", "not a RunReader"),
        ("PLUGIN = replace(PLUGIN, panel=replace(PLUGIN.panel, make=None))", "not a RunPanel"),
        ("PLUGIN = replace(PLUGIN, panel=replace(PLUGIN.panel, title=None))", "whose title"),
    ],
)
def test_a_plugin_that_cannot_be_used(site, mixed, code, cause):
    site.install("bad", code)
    site.install_example()
    snapshot = snapshot_of(mixed)
    (problem,) = snapshot.problems
    assert problem.path == "plugin bad" and cause in problem.message
    assert names(snapshot) == ["events", "fast", "slow"]


def test_two_plugins_with_one_name(site, mixed):
    site.install("points", "", package="second")
    site.install("points", "", package="first")
    snapshot = snapshot_of(mixed)
    expected = "plugin points: the one in second is not used, because the one in first has the same name"
    assert list(map(str, snapshot.problems)) == [expected] and len(snapshot.runs) == 3


def test_a_damaged_list_of_entry_points(site, mixed):
    site.install_example()
    (site.folder / "tbdesk_points-1.0.dist-info/entry_points.txt").write_text("[tbdesk.features]\nnonsense\n")
    snapshot = snapshot_of(mixed)
    assert "entry_points.txt" in snapshot.problems[0].message and names(snapshot) == ["events"]


@pytest.mark.parametrize(
    ("answer", "cause"), [("1 / 0", "ZeroDivisionError"), ("sys.exit()", "sys.exit"), ("'no'", "returned 'no'")]
)
def test_failing_to_recognise_is_one_problem_and_the_next_plugin_is_asked(site, mixed, answer, cause):
    site.install_with("bad", "reader", recognises=f"lambda name, head: {answer}")
    site.install_example()
    snapshot = snapshot_of(mixed)
    (problem,) = snapshot.problems
    assert problem.message.startswith("the plugin bad failed to check it") and cause in problem.message
    assert names(snapshot) == ["events", "fast", "slow"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("raise OSError('no')", "OSError: no (tbdesk_bad.py, line "),
        ("sys.exit('no')", "it called sys.exit('no')"),
        ("return [1]", "`read` returned [1]"),
        ("collector.add_scalar('loss', '2', 1)", "`value` must be a number, but it is '2' (tbdesk_bad.py, line "),
        ("collector.add_scalar('loss', 2, 1.5)", "`step` must be"),
        ("collector.add_hparams([1])", "`hparams` must be"),
    ],
)
def test_failing_to_read_keeps_what_was_read(site, mixed, line, cause):
    code = f"def read(data, collector):\n    collector.add_scalar('loss', 1, 0)\n    {line}"
    site.install_with("bad", "reader", code, read="read")
    snapshot = snapshot_of(mixed / "fast.points")
    (problem,) = snapshot.problems
    assert problem.message.startswith("the plugin bad failed to read it") and cause in problem.message
    assert values(snapshot.runs[0]) == [1]


ANYTHING = st.none() | st.integers() | st.floats() | st.sampled_from([2**63, 10**400, b"", "", "a", "\ud800", [], {}])


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.just("a") | ANYTHING, ANYTHING, st.just(1) | ANYTHING, ANYTHING), max_size=8))
def test_a_call_adds_one_whole_point_or_nothing(calls):
    collector, accepted = CheckingCollector("file", bool), 0
    for tag, value, step, wall_time in calls:
        try:
            collector.add_scalar(tag, value, step, wall_time=wall_time)
            accepted += 1
        except (TypeError, OverflowError):
            pass
    assert sum(run.segment("file").points for run in collector.runs.values() if run.digest()) == accepted


def test_hyperparameters_become_plain_values():
    import numpy as np

    collector = CheckingCollector("file", bool)
    collector.add_hparams({"model": {"depth": np.int64(4)}, "lr": np.float32(0.5), "sizes": np.arange(2), "on": True})
    assert repr(collector.runs[""].hparams) == "{'model.depth': 4, 'lr': 0.5, 'sizes': [0, 1], 'on': True}"


def test_a_reader_that_is_no_longer_needed_is_stopped():
    def check_in():
        raise Interrupted

    collector = CheckingCollector("file", check_in)
    with pytest.raises(Interrupted):
        for step in range(10_000):
            collector.add_scalar("loss", 1, step)
    assert isinstance(collector.interruption, Interrupted)


def test_info_on_ordinary_logs_does_not_look_for_plugins(site, mixed):
    site.install_example()
    for name in ("model.pt", "last.ckpt", "train.py", "README.md", "settings.yaml", ".gitignore", "a.png"):
        (mixed / "events" / name).write_text("other")
    code = "import sys, tbdesk.cli; tbdesk.cli.run(['info', sys.argv[1]]); print(*sys.modules)"

    def imported(path):
        done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True)
        return {"importlib.metadata", "tbdesk.plugin", "tbdesk_points", "PySide6"} & set(done.stdout.split())

    assert imported(mixed / "events") == set()
    assert imported(mixed) == {"importlib.metadata", "tbdesk.plugin", "tbdesk_points"}
