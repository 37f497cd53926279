import shutil

from tests.support import wire
from tests.support.places import DATA
from tests.support.reading import follow_until, new_session, snapshot_of


def opened(folder, seconds, events):
    shutil.copy(DATA / "jobs/sacct/parsable2.txt", folder)
    if events is not None:
        wire.write(folder / "run", events)
    session = new_session()
    session.give_runs_a_head_start(seconds)
    session.open([str(folder)])
    return session


def summary(snapshot):
    return snapshot.sources[0].summary


def test_other_logs_wait_for_the_runs(tmp_path):
    snapshot = opened(tmp_path, 1000, wire.scalars(range(10))).finish()
    assert snapshot.runs[0].points == 10 and snapshot.loading
    assert summary(snapshot) != summary(snapshot_of(tmp_path))


def test_they_are_read_once_the_time_is_over(tmp_path):
    session = opened(tmp_path, 0.2, wire.scalars(range(10)))
    snapshot = follow_until(session, lambda snapshot: snapshot.sources and not snapshot.loading)
    assert summary(snapshot) == summary(snapshot_of(tmp_path))


def test_nothing_waits_without_runs(tmp_path):
    assert not opened(tmp_path, 1000, None).finish().loading


def test_nothing_waits_for_runs_that_have_no_points(tmp_path):
    session = opened(tmp_path, 1000, b"")
    snapshot = follow_until(session, lambda snapshot: snapshot.sources and not snapshot.loading)
    assert summary(snapshot) == summary(snapshot_of(tmp_path))
