"""Polls a remote source by a clock that the caller moves."""

import os
import time

from tbdesk.feature_spec import readers_of
from tbdesk.features.registry import FEATURES
from tbdesk.loading.polling import RemotePoller
from tbdesk.loading.readers import Readers
from tbdesk.loading.timing import Timing
from tbdesk.model.answers import Answers
from tbdesk.storage import volumes
from tbdesk.storage.remote.interface import ConnectionTiming


def make_old(folder, seconds):
    for path in [folder, *folder.rglob("*")]:
        os.utime(path, (time.time() - seconds,) * 2)


class ClockedPoller:
    def __init__(self, url):
        self._url, self._now = url, 1000.0
        self._poller = RemotePoller(url, Readers(readers_of(FEATURES), Answers), Timing(remote_clock=self._clock))

    def __enter__(self):
        volumes.hold(self._url)
        return self

    def __exit__(self, *error):
        volumes.release(self._url)

    def _clock(self):
        return self._now

    def poll(self, after=0):
        """Returns the size of the logs in each folder."""
        self._now += after
        with volumes.using_timing(ConnectionTiming(clock=self._clock)):
            inventory = self._poller.poll((), bool)
        assert not inventory.problems, inventory.problems
        sizes = {}
        for found in inventory.files.values():
            sizes[found.folder] = sizes.get(found.folder, 0) + found.status.size
        return sizes
