"""Mounts that hang, or fail in the middle of a read."""

import io
import os
import random
import threading
import time

import pytest

from tbdesk.cli import run
from tbdesk.cli.program import Program
from tbdesk.features.registry import FEATURES
from tbdesk.loading.timing import Timing
from tbdesk.storage import volumes
from tbdesk.storage.local import LocalVolume
from tests.support import wire
from tests.support.places import DATA
from tests.support.reading import follow_until, new_session, snapshot_of


@pytest.fixture
def hang(intercept, timing):
    """Makes these calls hang for paths with a part that starts with `hung`, until the returned event is set."""

    def begin(*calls):
        intercept(lambda call, path: call in calls and f"{os.sep}hung" in path and end.wait())
        return end

    end = threading.Event()
    timing["silent"] = 0.5
    yield begin
    end.set()


def points(snapshot):
    return {source.label: sum(run.points for run in source.datasets) for source in snapshot.sources}


@pytest.mark.parametrize("call", ["open_file", "list_folder", "status"])
def test_hung_sources_are_listed_and_delay_no_other(tmp_path, opened, hang, call):
    for source in range(5):
        for number in range(20):
            wire.write(tmp_path / f"hung{source}" / str(number), wire.scalars([0]))
    wire.write(tmp_path / "healthy", wire.scalars([0]))
    end, session = hang(call), opened(*sorted(tmp_path.iterdir()))
    snapshot = follow_until(session, lambda snapshot: points(snapshot).get("healthy") and len(snapshot.problems) == 5)
    assert all(f"{os.sep}hung" in problem.path and "not answered" in problem.message for problem in snapshot.problems)
    end.set()
    follow_until(session, lambda snapshot: sum(points(snapshot).values()) == 101 and not snapshot.problems)


def test_a_sibling_is_still_followed_when_a_mount_begins_to_hang(tmp_path, opened, hang):
    paths = [wire.write(tmp_path / name, wire.scalars([0])) for name in ("hung", "healthy")]
    (session := opened(*(path.parent for path in paths))).finish()
    hang("has_changed", "status")
    follow_until(session, lambda snapshot: snapshot.problems)
    wire.append(paths[1], wire.scalars([1]))
    follow_until(session, lambda snapshot: points(snapshot) == {"hung": 1, "healthy": 2})


def test_a_command_stops_waiting(tmp_path, hang, capsys):
    paths = [str(wire.write(tmp_path / name, wire.scalars([0])).parent) for name in ("hung", "healthy")]
    hang("open_file")
    assert run(["info", *paths, "--strict"], Program(timing=Timing(silent=0.5, give_up=1))) == 1
    output = capsys.readouterr()
    assert "hung: has not answered" in output.err and "1 scalar point" in output.out


@pytest.mark.parametrize("sample", ["torch_all", "resume", "frameworks", "jobs", "tfdbg/full_tensor", "minddata/even"])
@pytest.mark.parametrize("seed", range(3))
def test_reads_that_fail_at_random_lose_and_double_nothing(sample, seed):
    from tbdesk.cli.info import as_json
    from tbdesk.storage.errors import Unreachable

    class FlakyDisk(LocalVolume):
        def open_file(self, path):
            return FlakyFile(path)

    class FlakyFile(io.FileIO):
        chunk_size = 500

        def _maybe_fail(self):
            if rng.random() < chance:
                raise Unreachable("dropped")

        def readinto(self, target):
            self._maybe_fail()
            return super().readinto(target)

        def read(self, count=-1):
            self._maybe_fail()
            return super().read(count)

        def readall(self):
            self._maybe_fail()
            return super().readall()

    def loaded(session):
        session.open([str(DATA / sample)])
        return session.finish()

    rng, chance, expected = random.Random(seed), 0.0, as_json(loaded(new_session()), FEATURES)
    session, failures = new_session(), 0
    with volumes.mount(DATA, FlakyDisk()):
        for chance in (1, 0.3, 0.1, 0.1, 0.03, 0.03, 0.01, 0):  # noqa: B007
            snapshot = loaded(session)
            failures += "dropped" in str(snapshot.problems)
    assert failures and as_json(snapshot, FEATURES) == expected


def test_a_slow_search_finds_what_a_quick_one_does():
    """What it reports on the way, a checkpoint's metrics for one, may turn out to be in event files too."""
    quick = [(run.name, run.points) for run in snapshot_of(DATA / "frameworks").runs]
    session = new_session(timing=Timing(search_report=0))
    session.open([str(DATA / "frameworks")])
    assert [(run.name, run.points) for run in session.finish().runs] == quick


def test_an_early_report_of_a_search_does_not_replace_its_result(tmp_path, intercept):
    """The session's thread is held up while one search ends, and then while another reports and ends."""
    for folder in ("quick", "slow/middle/run"):
        wire.write(tmp_path / folder, wire.scalars(range(3)))
    delays = {("list_folder", "quick"): 0.05, ("list_folder", "middle"): 0.2}
    intercept(lambda call, path: time.sleep(delays.get((call, os.path.basename(path)), 0)))
    session = new_session(timing=Timing(search_report=0.15))
    session.open([str(tmp_path / "quick"), str(tmp_path / "slow")])
    session.advance(0)
    time.sleep(0.5)
    assert [source.search_stats.logs for source in session.finish().sources] == [1, 1]
