import time

from tbdesk.feature_spec import readers_of
from tbdesk.features.registry import FEATURES
from tbdesk.formats.events.reader import EventFileReader
from tbdesk.loading.session import Session
from tbdesk.storage import local
from tbdesk.storage.locations import is_remote

REMOTE_SESSIONS = []
"""The `serve` fixture ends these. An open one would keep its connection for the next test of the same host."""


class Followed:
    """One file and its reader."""

    def __init__(self, path, engine=None, should_pause=bool, sizes=None, source_size=0):
        self.path, self.should_pause = str(path), should_pause
        self.reader = EventFileReader(self.path, engine, sizes)
        self.source_size = source_size
        self.read()

    def read(self):
        status = local.status(self.path)
        while not (reading := self.reader.read(status, self.should_pause, self.source_size)).caught_up:
            pass
        self.segments, self.problems = reading.contents, reading.problems
        return self

    def column(self, name, tag="loss"):
        series = [segment.scalars[tag] for segment in self.segments if tag in segment.scalars]
        return [number for one in series for number in getattr(one, name).tolist()]

    @property
    def steps(self):
        """Also checks that each value is its step, as `wire.scalar` wrote it."""
        assert self.column("values") == self.column("steps")
        return self.column("steps")

    def everything(self):
        """Comparable with ==, NaN included."""
        return self.problems, [
            (
                segment._replace(series=None, scalars=None, hparams=repr(segment.hparams), purge_time=None),
                [
                    (key, one.non_finite, one.steps.tolist(), repr(one.wall_times.tolist()), repr(one.values.tolist()))
                    for key, one in segment.series.items()
                ],
            )
            for segment in self.segments
        ]


def snapshot_of(*paths):
    return session_on(*paths).finish()


def session_on(*paths):
    session = new_session()
    session.open(map(str, paths))
    if any(is_remote(str(path)) for path in paths):
        REMOTE_SESSIONS.append(session)
    return session


def only_run(path):
    (run,) = snapshot_of(path).runs
    return run


def follow_until(session, condition, patience=30):
    deadline = time.monotonic() + patience
    while not condition(snapshot := session.snapshot()):
        assert time.monotonic() < deadline, snapshot
        session.advance(0.05)
    return snapshot


def new_session(**arguments):
    return Session(readers_of(FEATURES), **arguments)
