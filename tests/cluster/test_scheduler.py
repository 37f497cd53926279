"""`export --scheduler` gives what `export` gives, and explains what is wrong with a cluster."""

import os
import pickle
import shutil
import socket
import sys
import threading
from functools import partial

import pyarrow.parquet as pq
import pytest
from distributed import Client

from tbdesk import cli
from tbdesk.cli.program import Program
from tbdesk.cluster import tasks
from tbdesk.loading.timing import Timing
from tbdesk.model.answers import Answers
from tests.support import cluster as workers
from tests.support import wire
from tests.support.places import DATA
from tests.support.systems import IS_WINE, resolve_long_paths_under_wine

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster")
    with pytest.MonkeyPatch.context() as environment:
        for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            environment.setenv(name, str(home / name))
        with workers.local_cluster(2, home) as cluster, Client(cluster, set_as_default=False) as client:
            if IS_WINE:
                client.run(resolve_long_paths_under_wine)
            yield client


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Restarts, launches to join, tables, printed logs, damaged files, and a table with several runs."""
    folder = tmp_path_factory.mktemp("logs")
    for name in ("resume", "frameworks", "degenerate", "hparams_sweep", "torch_all"):
        shutil.copytree(DATA / name, folder / name)
    for launch, steps in enumerate([range(30), range(20, 50)]):
        wire.write(folder / "joined" / f"version_{launch}", wire.scalars(steps, since=wire.START + 100 * launch))
    rows = "".join(f"{seed},{step},0.{step}{seed}\n" for seed in (1, 2) for step in range(20))
    (folder / "seeds").mkdir()
    (folder / "seeds" / "metrics.csv").write_text("seed,step,loss\n" + rows)
    (folder / "train.log").write_text("".join(f"step {step} loss=0.{99 - step}\n" for step in range(30)))
    return folder


@pytest.fixture
def export(capsys):
    """Returns the exit status, the messages, and the contents of the output's folder."""

    def run(*arguments, output, program=None):
        output.parent.mkdir(exist_ok=True)
        status = cli.run(["export", *map(str, arguments), "-o", str(output)], program)
        contents = {str(path.relative_to(output.parent)): content_of(path) for path in output.parent.rglob("*")}
        return status, capsys.readouterr().err, contents

    return run


def content_of(path):
    if path.is_dir():
        return None
    return pq.ParquetFile(path).read() if path.suffix == ".parquet" else path.read_bytes()


def on(client):
    return "--scheduler", client.scheduler.address


@pytest.mark.parametrize(
    ("name", "flags", "status"),
    [
        ("out.parquet", "--partition --join version_ --merge-hparam-runs --strict", 1),
        ("out.parquet", "--wide --all-points --runs resume|seeds --exclude no_purge", 0),
        pytest.param("out.csv", "--wide --join version_ --tags loss", 0, marks=pytest.mark.slow),
        pytest.param("out.json", "--runs resume|joined|seeds --all-points", 0, marks=pytest.mark.slow),
        ("out.csv", "--group-by ^([a-z]+) --centre median --tags loss|acc", 0),
        ("out.csv", "--formula a=cumsum(loss) --formula b=2*a --where max(b)>3 --wide --all-points", 0),
        pytest.param("out.csv", "--formula a=diff(loss) --tags ^a$ --group-by ^([a-z]+)", 0, marks=pytest.mark.slow),
        pytest.param("out.csv", "--tags nothing", 1, marks=pytest.mark.slow),
    ],
)
def test_the_result_is_the_same_as_without_a_cluster(client, logs, export, tmp_path, name, flags, status):
    expected = export(logs, *flags.split(), output=tmp_path / "here" / name)
    assert expected[0] == status and "checksum" in expected[1] and bool(expected[2]) == ("nothing" not in flags)
    assert export(logs, *flags.split(), *on(client), output=tmp_path / "there" / name) == expected


@pytest.mark.slow
def test_archives_and_several_sources_are_read_by_the_workers(client, logs, export, tmp_path):
    sources = shutil.make_archive(tmp_path / "packed", "gztar", DATA / "resume"), logs / "seeds" / "metrics.csv"
    expected = export(*sources, output=tmp_path / "here" / "out.csv")
    assert expected[0] == 0 and export(*sources, *on(client), output=tmp_path / "there" / "out.csv") == expected


def test_the_client_opens_no_event_file(client, export, tmp_path, intercept):
    shutil.copytree(DATA / "resume", logs := tmp_path / "logs")
    opened = []
    intercept(lambda call, path: opened.append(path) if call == "open_file" and "tfevents" in path else None)
    assert export(logs, "--partition", *on(client), output=tmp_path / "out" / "set")[0] == 0 and not opened
    assert export(logs, "--partition", output=tmp_path / "out" / "set")[0] == 0 and opened


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (partial(workers.hide_folder, str(DATA)), f"cannot see {DATA / 'resume'}"),
        (partial(workers.hide_module, "tbdesk"), "lacks tbdesk; install tbdesk"),
        (partial(workers.set_version, "0.0.1"), "has tbdesk 0.0.1; install tbdesk"),
    ],
)
def test_a_worker_that_cannot_work_is_named(client, export, tmp_path, change, message):
    client.run(change)
    try:
        status, messages, written = export(DATA / "resume", *on(client), output=tmp_path / "out" / "out.csv")
    finally:
        client.run(workers.undo_changes)
    assert (status, written) == (1, {}) and messages.startswith("tbdesk: the worker tcp://") and message in messages


def test_a_worker_says_that_it_cannot_see_the_output(tmp_path):
    task = partial(tasks.outline_claims, tasks.SentLogs({}, [], Answers(), str(tmp_path / "only-on-the-client")))
    assert f"it cannot see the output's folder {tmp_path};" in tasks.answer_to(pickle.dumps(task), "it")


@pytest.mark.parametrize(
    ("event", "part_of_path"),
    [("os.rename", "data.parquet"), pytest.param("open", "no_purge/events", marks=pytest.mark.slow)],
    ids=["writing", "reading"],
)
def test_a_worker_that_is_killed_midway_changes_nothing(client, export, tmp_path, event, part_of_path):
    expected = export(DATA / "resume", "--partition", output=tmp_path / "here" / "set")
    (token := tmp_path / "token").touch()
    client.wait_for_workers(2, timeout=60)
    before = set(client.run(workers.die_once, event, part_of_path, str(token)))
    assert export(DATA / "resume", "--partition", *on(client), output=tmp_path / "there" / "set") == expected
    assert not token.exists() and len(before - set(client.nthreads())) == 1


@pytest.mark.slow
def test_a_scheduler_without_workers_is_given_up(export, tmp_path):
    with workers.local_cluster(0, tmp_path) as cluster:
        arguments = DATA / "resume", "--scheduler", cluster.scheduler_address
        result = export(*arguments, output=tmp_path / "out" / "a.csv", program=Program(timing=Timing(give_up=1)))
    assert result[0] == 1 and result[1].endswith("has no workers\n") and not result[2]


@pytest.mark.slow
def test_a_scheduler_that_ends_midway_is_reported(export, tmp_path):
    with workers.local_cluster(0, tmp_path) as cluster:
        (ending := threading.Timer(3, cluster.close)).start()
        arguments = DATA / "resume", "--scheduler", cluster.scheduler_address
        result = export(*arguments, output=tmp_path / "out" / "a.csv", program=Program(timing=Timing(silent=2)))
        ending.join()
    assert result[0] == 1 and result[1].endswith("has stopped answering\n") and not result[2]


def test_a_scheduler_that_does_not_answer_is_named(export, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        quick = Program(timing=Timing(silent=0.2))
        result = export(DATA / "resume", "--scheduler", address, output=tmp_path / "out" / "a.csv", program=quick)
    assert result == (1, f"tbdesk: no Dask scheduler answers at {address}\n", {})


def test_without_dask_the_message_says_what_to_install(export, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, messages, _ = export(DATA / "resume", "--scheduler", "unused", output=tmp_path / "a.csv")
    assert status == 1 and "pip install distributed" in messages


@pytest.mark.parametrize("flags", [["", "-o", "a.csv"], ["unused", "-o", "-"], ["unused", "--images", os.devnull]])
def test_flags_that_cannot_work_are_refused(flags):
    with pytest.raises(SystemExit, match="2"):
        cli.run(["export", str(DATA / "resume"), "--scheduler", *flags])


@pytest.mark.slow
def test_a_condition_cannot_use_the_status(client, export, tmp_path):
    status, messages, _ = export(DATA / "resume", "--where", "status == idle", *on(client), output=tmp_path / "out.csv")
    assert status == 1 and "“status” cannot be used with --scheduler" in messages
