"""Over ssh, runs that have long been idle are checked only now and then."""

import os
import shutil

import pytest

import tbdesk as api
from tests.support import wire
from tests.support.polling import ClockedPoller, make_old

DAY = 24 * 3600


@pytest.fixture
def host(serve):
    return serve("asyncssh")


def write_idle(host, names, idle_for=DAY):
    paths = {name: wire.write(host.folder / name, wire.scalars([0])) for name in names}
    make_old(host.folder, idle_for)
    return paths


def test_an_idle_refresh_takes_a_tenth_of_the_requests(host):
    write_idle(host, [f"run{number}" for number in range(200)])
    with ClockedPoller(host.url) as poller:
        sizes = poller.poll()
        first, host.requests = host.requests, 0
        assert len(sizes) == 200 and all(poller.poll(after=60) == sizes for _ in range(5))
    assert first > 800 and host.requests / 5 < 80


@pytest.mark.parametrize(("idle_for", "noticed_within"), [(5, 2), (700, 60), (DAY, 300)])
def test_a_run_that_resumes_is_noticed_in_time_and_then_followed(host, idle_for, noticed_within):
    paths = write_idle(host, ["appended", "a/b/appended", "a/b/relaunched", "a/b/deleted"], idle_for)
    with ClockedPoller(host.url) as poller:
        before = poller.poll()
        for name in ("appended", "a/b/appended"):
            wire.append(paths[name], wire.scalars([1]))
        shutil.copy(paths["a/b/relaunched"], f"{paths['a/b/relaunched']}.2")
        paths["a/b/deleted"].unlink()
        noticed = poller.poll(after=noticed_within)
        assert "a/b/deleted" not in noticed and len(noticed) == 3
        assert all(size > before[name] for name, size in noticed.items())
        wire.append(paths["a/b/appended"], wire.scalars([2]))
        assert poller.poll()["a/b/appended"] > noticed["a/b/appended"]


def test_a_new_run_shows_at_the_next_refresh(host):
    write_idle(host, ["old", "a/old", "a/b/c/old"])
    new = {"new", "a/new", "a/b/new", "a/b/c/new", "x/y/new"}
    with ClockedPoller(host.url) as poller:
        before = poller.poll()
        for name in new:
            wire.write(host.folder / name, wire.scalars([0]))
        assert poller.poll().keys() - before.keys() == new


def test_a_new_file_is_found_within_an_hour_where_folders_keep_their_time(host):
    path = write_idle(host, ["run"])["run"]
    times = path.parent.stat()
    with ClockedPoller(host.url) as poller:
        before = poller.poll()
        shutil.copy(path, f"{path}.2")
        os.utime(path.parent, (times.st_atime, times.st_mtime))
        assert poller.poll() == before
        assert poller.poll(after=3600)["run"] == 2 * before["run"]


@pytest.mark.parametrize("is_lone_file", [False, True])
def test_an_idle_run_that_was_opened_by_itself_is_always_checked(host, is_lone_file):
    path = write_idle(host, ["run"])["run"]
    with ClockedPoller(f"{host.url}/run/{path.name}" if is_lone_file else f"{host.url}/run") as poller:
        poller.poll()
        wire.append(path, wire.scalars([1]))
        assert poller.poll() == {"": path.stat().st_size}


def test_refresh_checks_everything(host):
    paths = write_idle(host, ["a", "b/c/d"])
    logs = api.load(host.url)
    for path in paths.values():
        wire.append(path, wire.scalars([1]))
    assert logs.reload().scalars().step.tolist() == [0, 1, 0, 1]
