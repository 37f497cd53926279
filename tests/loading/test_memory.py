"""Where memory would run out, loading stops, says so, and keeps what it has."""

import io
import itertools
import json
import sys

import pytest

from tbdesk.features.traces.files import traces_in
from tbdesk.features.traces.loading import read_trace
from tbdesk.features.traces.reader import TraceReader
from tbdesk.loading.session import Session
from tbdesk.storage import headroom, volumes
from tbdesk.storage.local import LocalVolume
from tests.support import wire
from tests.support.commands import tbdesk
from tests.support.places import DATA
from tests.support.reading import follow_until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's limits")
STEPS = 60_000


def steps(snapshot):
    return [step for run in snapshot.runs for one in run.segments for step in one.scalars["loss"].steps.tolist()]


def test_it_stops_and_goes_on_once_there_is_room(tmp_path, opened):
    wire.write(tmp_path, wire.scalars(range(STEPS)))
    with headroom.using_source(itertools.chain([1 << 40], itertools.repeat(-1)).__next__):
        session = opened(tmp_path)
        snapshot = follow_until(session, lambda snapshot: snapshot.problems and not snapshot.loading)
    assert "as memory would run out" in snapshot.problems[0].message and 0 < len(steps(snapshot)) < STEPS
    snapshot = follow_until(session, lambda snapshot: not snapshot.problems and len(steps(snapshot)) >= STEPS)
    assert steps(snapshot) == list(range(STEPS))


def test_a_refused_allocation_costs_one_file_and_repeats_no_point(tmp_path, opened, timing):
    class FailingFile(io.FileIO):
        chunk_size = 10_000

        def readinto(self, target):
            if self.tell() > 100_000:  # The reader has kept some points by now.
                raise MemoryError
            return super().readinto(target)

    class FailingDisk(LocalVolume):
        def open_file(self, path):
            return FailingFile(path)

    wire.write(tmp_path / "large", wire.scalars(range(STEPS)))
    wire.write(tmp_path / "small", wire.scalars([7]))
    timing["read_slice"] = 60
    with volumes.mount(tmp_path, FailingDisk()):
        session = opened(tmp_path)
        snapshot = follow_until(session, lambda snapshot: snapshot.runs and not snapshot.loading)
    assert steps(snapshot) == [7] and snapshot.problems[0].message == "cannot be read: not enough memory"
    session.refresh()
    assert steps(session.finish()) == [*range(STEPS), 7]


def test_a_trace_keeps_its_start():
    def read():
        session = Session([TraceReader(chunk_size=16 << 10)])
        session.open([str(next(DATA.glob("traces/torch-*/*.gz")))])
        (file,) = traces_in(session.finish()).values()
        return read_trace(session, file)

    whole = read()
    with headroom.using_source(lambda: 10_000):
        start = read()
    assert 0 < len(start.trace.starts) < len(whole.trace.starts)
    assert "as memory would run out" in start.problems[-1].message


def info_within(limit_name, megabytes, first, copies):
    import resource

    for number in range(copies - 1):
        (first.parent / str(number)).mkdir()
        (first.parent / str(number) / first.name).hardlink_to(first)
    limit = lambda: resource.setrlimit(getattr(resource, limit_name), (megabytes << 20,) * 2)  # noqa: E731
    done = tbdesk("info", first.parent, "--json", "--strict", "--no-cache", preexec_fn=limit)
    return done, sum(tag["count"] for run in json.loads(done.stdout)["runs"].values() for tag in run["tags"].values())


@on_linux
def test_scalars_need_not_fit_in_memory(tmp_path):
    done, points = info_within("RLIMIT_DATA", 350, wire.write(tmp_path, wire.scalars(range(STEPS)) * 10), 40)
    assert (done.returncode, points) == (0, 400 * STEPS)  # They take 480 MB.


@on_linux
@pytest.mark.parametrize(("limit_name", "megabytes"), [("RLIMIT_AS", 600), ("RLIMIT_DATA", 300)])
def test_under_a_real_limit(tmp_path, limit_name, megabytes):
    """The places of images stay in memory."""
    images = b"".join(wire.summary(step, wire.value("image", wire.field(4, b""))) for step in range(STEPS))
    done, points = info_within(limit_name, megabytes, wire.write(tmp_path, images * 10, "tfevents"), 40)
    assert done.returncode == 1 and "as memory would run out" in done.stderr and STEPS < points < 400 * STEPS


@on_linux
@pytest.mark.parametrize(
    ("line", "folder", "names"),
    [
        ("0::/job/step", "job", ("memory.max", "memory.current", "")),
        ("4:memory:/job/step", "memory/job", ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")),
    ],
)
def test_the_limit_of_a_group_above(tmp_path, line, folder, names):
    files = {
        "self/cgroup": f"3:cpu:/other\n{line}\n",
        "self/statm": "10 10 0 0 0 10 0",
        "meminfo": "MemTotal:  9000000 kB\nMemAvailable:  8000000 kB\n",
        f"{folder}/step/{names[0]}": "max\n",
        f"{folder}/{names[0]}": f"{1000 << 20}\n",
        f"{folder}/{names[1]}": f"{900 << 20}\n",
        f"{folder}/memory.stat": f"{names[2]}inactive_file {200 << 20}\n{names[2]}active_file {100 << 20}\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert headroom.measure(str(tmp_path), str(tmp_path)) == (400 - 128) << 20


@on_linux
def test_psutil_agrees():
    assert headroom.usage_from_psutil()[1] == pytest.approx(headroom.usage_from_proc()[1], rel=0.2)
