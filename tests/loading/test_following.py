import gc
import os
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import pytest
import tensorboardX

import tbdesk
from tbdesk.formats.events.reader import EventFileReader
from tbdesk.loading.timing import Timing
from tests.support import wire
from tests.support.reading import follow_until, new_session
from tests.support.systems import needs_resource_limits


@pytest.fixture
def following(request):
    """A test may give the grace period as an indirect parameter."""
    timing = Timing(poll=0.02, full_poll=0.02, grace=getattr(request, "param", 30))
    followed = new_session(following=True, timing=timing)
    yield followed
    followed.shut_down()


def points(snapshot):
    return {run.name: run.points for run in snapshot.runs}


def reach(followed, expected):
    return follow_until(followed, lambda snapshot: points(snapshot) == expected and not snapshot.loading)


def idle(followed, polls=10):
    for _ in range(3 * polls):
        followed.advance(0.02)
    return followed.snapshot()


def test_new_points_files_and_runs_appear(tmp_path, following):
    first = wire.write(tmp_path / "a", wire.scalars(range(3)))
    following.open([str(tmp_path)])
    assert not reach(following, {"a": 3}).live
    second = wire.write(tmp_path / "a", wire.scalar(0), "later.tfevents")
    reach(following, {"a": 4})
    for file in (first, second):
        wire.append(file, wire.scalar(5))
    assert reach(following, {"a": 6}).live == {str(tmp_path / "a")}
    wire.write(tmp_path / "deep/down/b", wire.scalar(0))
    reach(following, {"a": 6, "deep/down/b": 1})


def test_a_folder_that_does_not_exist_yet(tmp_path, following):
    following.open([str(tmp_path / "soon")])
    follow_until(following, lambda snapshot: snapshot.problems)
    wire.write(tmp_path / "soon", wire.scalar(0))
    assert not reach(following, {".": 1}).problems


def test_a_live_tensorboardx_writer(tmp_path, following):
    following.open([str(tmp_path)])
    with tensorboardX.SummaryWriter(str(tmp_path / "run"), flush_secs=0.01) as writer:
        for step in range(60):
            writer.add_scalar("loss", step / 2, step)
            if step % 20 == 19:
                snapshot = reach(following, {"run": step + 1})
    assert snapshot.runs[0].segments[0].scalars["loss"].values.tolist() == [step / 2 for step in range(60)]


def test_zeros_overwritten_with_no_change_of_size_or_time(tmp_path, following):
    start, rest = wire.scalars(range(10)), wire.scalars(range(10, 20))
    path = wire.write(tmp_path, start + bytes(len(rest)))
    status = path.stat()
    following.open([str(tmp_path)])
    reach(following, {".": 10})
    wire.overwrite(path, len(start), rest)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not reach(following, {".": 20}).problems


def test_a_file_that_is_gone_for_a_moment_keeps_its_data(tmp_path, following):
    path = wire.write(tmp_path, wire.scalars(range(5)))
    following.open([str(tmp_path)])
    reach(following, {".": 5})
    path.unlink()
    assert points(idle(following)) == {".": 5}
    wire.write(tmp_path, wire.scalars(range(8)))
    reach(following, {".": 8})


@pytest.mark.parametrize("following", [0.3], indirect=True)
def test_a_file_that_is_gone_for_good_loses_its_data(tmp_path, following):
    path = wire.write(tmp_path, wire.scalars(range(5)))
    following.open([str(tmp_path)])
    reach(following, {".": 5})
    wire.write(tmp_path / "other", wire.scalar(0))
    path.unlink()
    reach(following, {"other": 1})


@pytest.mark.parametrize("call", ["list_folder", "open_file"])
def test_what_is_unreadable_for_a_while_is_listed_and_retried(tmp_path, following, intercept, call):
    for name in ("locked", "open"):
        wire.write(tmp_path / name, wire.scalars(range(2)))
    locked = [True]

    def refuse(name, path):
        if locked and name == call and f"{os.sep}locked" in path:
            raise PermissionError(13, "Permission denied")

    intercept(refuse)
    following.open([str(tmp_path)])
    (problem,) = follow_until(following, lambda snapshot: snapshot.sources and not snapshot.loading).problems
    assert (problem.message, f"{os.sep}locked" in problem.path) == ("cannot be read: Permission denied", True)
    locked.clear()
    assert not reach(following, {"locked": 2, "open": 2}).problems


@pytest.mark.parametrize("following", [0], indirect=True)
def test_data_stays_while_its_whole_source_is_out_of_reach(tmp_path, following):
    wire.write(tmp_path / "mount/a", wire.scalar(0))
    following.open([str(tmp_path / "mount")])
    reach(following, {"a": 1})
    (tmp_path / "mount").rename(tmp_path / "away")
    follow_until(following, lambda snapshot: snapshot.problems)
    assert points(idle(following)) == {"a": 1}


def test_pause_and_refresh(tmp_path, following):
    path = wire.write(tmp_path, wire.scalar(0))
    following.open([str(tmp_path)])
    reach(following, {".": 1})
    following.follow(False)
    following.finish()
    wire.append(path, wire.scalar(1))
    assert points(idle(following)) == {".": 1}
    following.refresh()
    assert points(following.finish()) == {".": 2}


def test_idle_runs_are_neither_opened_nor_published_again(tmp_path, following, intercept):
    wire.write(tmp_path, wire.scalar(0))
    following.open([str(tmp_path)])
    (run,) = reach(following, {".": 1}).runs
    calls = set()
    intercept(lambda call, path: calls.add(call))
    for _ in range(30):
        following.advance(0.02)
    assert not following.changed and calls and "open_file" not in calls
    assert following.snapshot().runs[0] is run


def test_cancel_keeps_what_is_loaded_and_refresh_goes_on(tmp_path):
    wire.write(tmp_path, wire.scalars(range(1000)) * 500)
    loading = new_session(timing=Timing(read_slice=0))
    loading.open([str(tmp_path)])
    follow_until(loading, lambda snapshot: sum(points(snapshot).values()))
    loading.cancel()
    snapshot = loading.finish()
    assert 0 < points(snapshot)["."] < 500_000
    assert (snapshot.loading, snapshot.sources[0].cancelled) == (False, True)
    loading.refresh()
    assert points(loading.finish()) == {".": 500_000}


def is_reader_of(thing, folder):
    return type(thing) is EventFileReader and repr(str(folder))[1:-1] in str(vars(thing))


def test_closing_a_source_frees_its_data(tmp_path, following):
    wire.write(tmp_path, wire.scalar(0))
    following.open([str(tmp_path)])
    run = weakref.ref(reach(following, {".": 1}).runs[0])
    (reader,) = [weakref.ref(one) for one in gc.get_objects() if is_reader_of(one, tmp_path)]
    following.close(str(tmp_path))
    follow_until(following, lambda snapshot: not snapshot.sources and run() is None and reader() is None)


def test_a_hung_read_delays_no_other_source(tmp_path, following, intercept):
    for name in ("hung", "fine"):
        wire.write(tmp_path / name, wire.scalar(0))
    release = threading.Event()
    intercept(lambda call, path: call == "open_file" and "hung" in Path(path).parent.parts and release.wait())
    following.open([str(tmp_path / "hung"), str(tmp_path / "fine")])
    follow_until(following, lambda snapshot: points(snapshot) == {"hung": 0, "fine": 1})
    release.set()
    reach(following, {"hung": 1, "fine": 1})


@needs_resource_limits
def test_2000_runs_with_256_open_files(tmp_path):
    for run in range(2000):
        wire.write(tmp_path / str(run), wire.scalar(run))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))"
    code = f"{limit}; import sys, tbdesk; print(tbdesk.load(sys.argv[1]))"
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True)
    assert output == "<Logs: runs=2000, points=2000, problems=0>\n"


def test_reload_reads_what_is_new(tmp_path):
    path = wire.write(tmp_path / "a", wire.scalar(0))
    logs = tbdesk.load(tmp_path)
    wire.append(path, wire.scalar(1))
    wire.write(tmp_path / "b", wire.scalar(7))
    assert len(logs.scalars()) == 1
    assert logs.reload().scalars()[["run", "step"]].to_numpy().tolist() == [["a", 0], ["a", 1], ["b", 7]]


def test_a_renamed_file_is_not_counted_twice(tmp_path):
    path = wire.write(tmp_path, wire.scalars(range(5)), "a.tfevents.6eA1bC2d")
    logs = tbdesk.load(tmp_path)
    path.rename(tmp_path / "a.tfevents")
    assert len(logs.reload().scalars()) == 5
