"""The order in which files are read."""

import os
import threading

from tbdesk.storage import volumes
from tbdesk.storage.local import LocalVolume
from tests.support import wire
from tests.support.reading import follow_until, new_session

COUNT = 60
MAX_READERS = 8


class GatedDisk(LocalVolume):
    """Notes which runs are opened, and makes them wait until the gate opens."""

    def __init__(self):
        self.opened, self.gate = [], threading.Event()

    def open_file(self, path):
        self.opened.append(int(os.path.basename(os.path.dirname(path))))
        assert self.gate.wait(30)
        return super().open_file(path)


def test_preferred_runs_are_read_first_and_then_the_newest(tmp_path):
    for number in range(COUNT):
        os.utime(wire.write(tmp_path / str(number), wire.scalar(0)), (number, number))
    session, disk = new_session(), GatedDisk()
    with volumes.mount(tmp_path, disk):
        session.open([str(tmp_path)])
        follow_until(session, lambda snapshot: len(snapshot.runs) == COUNT)
        session.prefer([str(tmp_path / "3"), str(tmp_path / "7")])
        session.advance(0)
        waiting = len(disk.opened)
        disk.gate.set()
        assert all(run.points for run in session.finish().runs)
    order = list(dict.fromkeys(disk.opened))
    assert max(order.index(3), order.index(7)) < waiting + 2 * MAX_READERS
    # A reader may be held up between taking a run and opening it, so each may come late with one.
    assert len(set(order[-20:]) - set(range(30))) < MAX_READERS
