import json
import os
import random
import shutil
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import tbdesk as api
from tbdesk.feature_spec import readers_of
from tbdesk.features.registry import FEATURES
from tbdesk.loading import polling
from tbdesk.loading.readers import Readers
from tbdesk.loading.timing import Timing
from tbdesk.model.answers import Answers
from tbdesk.storage import cache, volumes
from tbdesk.storage.remote.interface import ConnectionTiming
from tests.support import wire
from tests.support.commands import tbdesk
from tests.support.places import DATA
from tests.support.reading import follow_until
from tests.support.stores import SECRET


def slow(*kinds):
    return [pytest.param(kind, marks=pytest.mark.slow) for kind in kinds]


STORES = ["mock s3", "mock gs", *slow("real s3")]
ALL = ["asyncssh", *STORES, *slow("sshd", "real gs")]


@pytest.fixture(params=ALL)
def server(request, serve):
    return serve(request.param)


@pytest.fixture
def eager(timing):
    timing.update(ssh_poll=(0.1, 0.1), store_poll=(0.1, 0.1), poll=0.05)


def bulky(steps):
    """A kilobyte a step, which does not compress."""
    noise = random.Random(steps[0]).randbytes
    return b"".join(wire.scalar(step) + wire.record(wire.event(step, wire.field(4, noise(1000)))) for step in steps)


def steps_in(snapshot):
    series = (one.scalars["loss"] for run in snapshot.runs for one in run.segments if "loss" in one.scalars)
    return [step for one in series for step in one.steps.tolist()]


def run_for(session, seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        session.advance(0.02)


def with_slashes_in_json(text):
    return text.replace("\\\\", "/") if sys.platform == "win32" else text


def test_every_format_reads_as_it_does_locally(server):
    for name in ("torch_all", "frameworks", "jobs", "minddata/even", "tfdbg/full_tensor", "traces", "compressed"):
        shutil.copytree(DATA / name, server.folder / name)
    # The mock keeps its objects as files, and a file's name on Windows cannot have a question mark.
    odd_name = "a name with é, # and %20" if sys.platform == "win32" else "a name with é, #, ? and %20"
    wire.write(server.folder / odd_name, wire.scalars(range(3)))
    server.publish()
    for command, below, *options in (
        ("info", "", "--json"),
        ("export", "/torch_all", "-o", "-"),
        ("jobs", "/jobs/sacct/parsable2.txt", "--json"),
        ("debug", "/tfdbg/full_tensor", "--json"),
        ("trace", "/traces/torch-compute-bound", "--json"),
        ("profile", "/minddata/even", "--json"),
    ):
        near, far = (tbdesk(command, f"{top}{below}", *options) for top in (server.folder, server.url))
        assert near.returncode == far.returncode == 0 and f"{server.url}\\" not in far.stdout
        assert with_slashes_in_json(far.stdout).replace(server.url, server.folder.as_posix()) == with_slashes_in_json(
            near.stdout
        )
    events = next((server.folder / "torch_all").glob("events*")).name
    assert "read 0 " not in tbdesk("bench", f"{server.url}/torch_all/{events}", check=True).stdout
    far, near = (api.load(f"{top}/torch_all").text() for top in (server.url, server.folder))
    assert len(far) and far.equals(near)


def test_only_new_bytes_are_fetched_and_a_second_open_fetches_none(server, opened, eager):
    path = wire.write(server.folder / "run", bulky(range(3000)))
    server.publish()
    assert steps_in((session := opened(server.url)).finish()) == list(range(3000))
    assert path.stat().st_size < server.proxy.received < path.stat().st_size * 1.1
    server.proxy.reset()
    wire.append(path, bulky(range(3000, 3010)))
    wire.write(server.folder / "later", wire.scalars([7]))
    server.publish()
    follow_until(session, lambda snapshot: steps_in(snapshot) == [7, *range(3010)])
    assert server.proxy.received < 100_000
    session.shut_down()
    server.proxy.reset()
    assert steps_in(opened(server.url).finish()) == [7, *range(3010)]
    assert server.proxy.received < path.stat().st_size / 100


@pytest.mark.parametrize("steps", [range(1, 2001), range(1, 2500), range(1, 50)], ids=["as long", "longer", "shorter"])
def test_a_replaced_file_is_not_taken_from_the_cache(serve, steps):
    server = serve("mock s3")
    wire.write(server.folder, bulky(range(2000)))
    logs = api.load(server.url)
    wire.write(server.folder, bulky(steps))
    assert logs.reload().scalars().step.tolist() == list(steps) and not logs.problems


def test_a_table_that_grew_and_changed_in_the_middle_is_fetched_again(serve):
    server, rows = serve("mock s3"), [f"{step},1\n" for step in range(3000)]
    (path := server.folder / "metrics.csv").write_text("step,loss\n" + "".join(rows))
    logs, rows[1500] = api.load(server.url), "1500,9\n"
    path.write_text("step,loss\n" + "".join(rows) + "3000,1\n")
    assert logs.reload().scalars().value.sum() == 3009


@pytest.mark.parametrize("kind", STORES)
def test_a_refresh_is_one_paged_listing(serve, opened, kind):
    server = serve(kind)
    for run in range(1010):
        wire.write(server.folder / f"run{run}", wire.scalars([run]))
    server.publish()
    assert steps_in((session := opened(server.url)).finish()) == list(range(1010))
    server.proxy.reset()
    session.refresh()
    assert not session.finish().problems
    assert len(server.proxy.requests) == 2 and all("prefix=logs" in line for line in server.proxy.requests)


def test_an_idle_source_is_looked_at_ever_more_rarely(serve):
    server, clock, waits = serve("mock s3"), [1000.0], []
    path = wire.write(server.folder, wire.scalars([0]))
    readers = Readers(readers_of(FEATURES), Answers)
    poller = polling.RemotePoller(server.url, readers, Timing(remote_clock=lambda: clock[0]))
    volumes.hold(server.url)
    for turn in range(70):
        if turn == 69:
            wire.append(path, wire.scalars([1]))
        poller.poll((), bool)
        waits.append(0)
        while not poller.is_due():
            waits[-1] += 1
            clock[0] += 1
    volumes.release(server.url)
    assert (waits[0], waits[-2], waits[-1]) == (5, 300, 5) and waits[:-1] == sorted(waits[:-1])


def test_pause_stops_all_traffic_even_in_the_first_reading(server, opened, eager):
    path = wire.write(server.folder / "run", bulky(range(20_000)))
    server.publish()
    server.proxy.round_trip = 0.05
    session = opened(server.url)
    follow_until(session, lambda _: server.proxy.received > 1_000_000)
    session.follow(False)
    run_for(session, 1.5)
    before = server.proxy.sent, server.proxy.received
    run_for(session, 1)
    assert (server.proxy.sent, server.proxy.received) == before and before[1] < path.stat().st_size
    assert not session.snapshot().loading and not session.snapshot().problems
    session.follow(True)
    follow_until(session, lambda snapshot: steps_in(snapshot) == list(range(20_000)) and not snapshot.problems)


def test_a_server_that_is_killed_in_a_read_is_listed_and_nothing_is_lost(server, opened, eager, tmp_path):
    for run in range(3):
        wire.write(server.folder / f"run{run}", bulky(range(3000)))
    server.publish()
    killing = threading.Thread(target=server.kill)
    server.proxy.tripwire = 4_000_000, lambda: setattr(server.proxy, "is_down", True) or killing.start()
    session = opened(server.url)
    snapshot = follow_until(session, lambda snapshot: snapshot.problems and not snapshot.loading)
    assert {problem.path for problem in snapshot.problems} == {server.url} and len(steps_in(snapshot)) < 9000
    session.open([str(wire.write(tmp_path, wire.scalars([-1])))])
    follow_until(session, lambda snapshot: steps_in(snapshot)[-1:] == [-1])
    killing.join()
    server.start()
    server.proxy.is_down = False
    follow_until(session, lambda now: steps_in(now) == [*range(3000)] * 3 + [-1] and not now.problems, 90)


def test_a_command_outlasts_a_dropped_connection(server):
    wire.write(server.folder, bulky(range(3000)))
    server.publish()
    server.proxy.tripwire = 2_000_000, server.proxy.cut
    done = tbdesk("info", server.url, "--json", "--strict")
    assert (done.returncode, done.stderr, server.proxy.tripwire) == (0, "", None)
    assert json.loads(done.stdout)["runs"]["."]["tags"]["loss"]["count"] == 3000


def test_retries_back_off(serve, opened, eager):
    server = serve("mock s3")
    wire.write(server.folder, wire.scalars([0]))
    (session := opened(server.url)).finish()
    server.refusals["bucket"] = 503, "SlowDown"
    server.proxy.reset()
    snapshot = follow_until(session, lambda snapshot: snapshot.problems)
    assert "SlowDown" in snapshot.problems[0].message and steps_in(snapshot) == [0]
    follow_until(session, lambda _: len(server.proxy.requests) >= 6)
    server.proxy.reset()
    run_for(session, 3)  # The next delays are 1.6 and 3.2 s.
    assert len(server.proxy.requests) <= 1


def test_a_connection_that_falls_silent_is_given_up_and_made_again(serve, opened, eager, timing):
    timing["silent"] = 0.3
    server = serve("asyncssh")
    path = wire.write(server.folder, wire.scalars([0]))
    with volumes.using_timing(ConnectionTiming(first_delay=0.05, silence_timeout=0.5)):
        session = opened(server.url)
        session.finish()
    server.proxy.is_frozen = True
    wire.append(path, wire.scalars([1]))
    follow_until(session, lambda snapshot: len(server.calls) == 2 and "not answered" in str(snapshot.problems))
    server.proxy.is_frozen = False
    follow_until(session, lambda snapshot: steps_in(snapshot) == [0, 1] and not snapshot.problems)


def test_a_range_past_the_end_reads_as_a_short_file(server):
    path = wire.write(server.folder, bytes(3 << 20))
    server.publish()
    volumes.hold(server.url)
    volumes.update_listing(server.url, bool, bool)
    assert volumes.list_folder(volumes.real_path(server.url)).files == [path.name]
    path.write_bytes(b"short")
    server.publish()
    with volumes.open_file(f"{server.url}/{path.name}") as file:
        assert file.read() == b"short"
    volumes.release(server.url)


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_refusals_are_explained_and_not_repeated(serve, opened, eager, scheme):
    server = serve(f"mock {scheme}")
    for name in ("open", "private"):
        wire.write(server.folder / name, wire.scalars([0]))
    server.refusals["private/events"] = 403, "AccessDenied"
    session = opened(server.url)
    run_for(session, 2)
    (problem,) = session.finish().problems
    assert "/private/events" in problem.path and "AccessDenied" in problem.message and SECRET not in problem.message
    assert sum("private" in line for line in server.proxy.requests) == 1
    server.refusals = {"bucket": (403, "ExpiredToken")}
    follow_until(session, lambda snapshot: "ExpiredToken" in str(snapshot.problems))
    server.refusals.clear()
    server.proxy.reset()
    run_for(session, 1)
    assert not server.proxy.requests
    session.refresh()
    assert steps_in(snapshot := session.finish()) == [0, 0] and not snapshot.problems


def test_a_public_bucket_needs_no_credentials(serve, monkeypatch):
    wire.write((server := serve("mock s3")).folder, wire.scalars([5]))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert api.load(server.url).scalars().step.tolist() == [5]


def test_what_is_missing_is_named_and_appears_later(server, opened, eager):
    session = opened(f"{server.url}/soon")
    assert list(map(str, session.finish().problems)) == [
        f"{server.url}/soon: cannot be read: No such file or directory"
    ]
    wire.write(server.folder / "soon", wire.scalars([1]))
    server.publish()
    follow_until(session, lambda snapshot: steps_in(snapshot) == [1] and not snapshot.problems)


@pytest.mark.parametrize("damage", ["flipped", "cut", "swapped", "gone", "unwritable"])
def test_a_damaged_cache_is_rebuilt(serve, damage):
    wire.write((server := serve("mock s3")).folder, bulky(range(3000)))
    api.load(server.url)
    items = sorted((path for path in Path(cache.folder()).rglob("*") if path.is_file()), key=os.path.getsize)[1:]
    for item, data in zip(items, [item.read_bytes() for item in items[1:] + items[:1]], strict=True):
        own = item.read_bytes()
        item.write_bytes({"flipped": wire.flipped(own, 5000), "swapped": data}.get(damage, own[:9000]))
    if damage in ("gone", "unwritable"):
        cache.clear()
    if damage == "unwritable":
        Path(cache.folder()).touch()
    logs = api.load(server.url)
    assert logs.scalars().step.tolist() == list(range(3000)) and not logs.problems
    server.proxy.reset()
    api.load(server.url)
    assert (server.proxy.received < 30_000) == (damage != "unwritable")


def test_closing_leaves_no_thread_process_or_connection(server):
    def counts():
        own = [thread for thread in threading.enumerate() if thread.name.startswith("tbdesk")]
        return len(own), len(psutil.Process().children())

    wire.write(server.folder, wire.scalars([0]))
    server.publish()
    before = counts()
    for _ in range(3):
        assert api.load(server.url).runs == ["."]
    deadline = time.monotonic() + 30
    while any(now > then for now, then in zip(counts(), before, strict=True)) or server.proxy._writers:
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(("url", "extra"), [("ssh://cluster/a", "ssh"), ("s3://b/a", "s3"), ("gs://b/a", "gcs")])
def test_a_missing_extra_is_named_with_its_command(url, extra, monkeypatch):
    for name in ("sftp", "s3", "gcs"):
        monkeypatch.delitem(sys.modules, f"tbdesk.storage.remote.{name}", raising=False)
    for name in ("asyncssh", "s3fs", "gcsfs.core"):
        monkeypatch.setitem(sys.modules, name, None)
    (problem,) = api.load(url).problems
    assert problem.message.endswith(f'-m pip install ".[{extra}]"')
