"""A local disk on which a test can intercept calls."""

import io
from collections import Counter

from tbdesk.storage.local import LocalVolume


class InterceptedDisk(LocalVolume):
    """Calls `before(name of the call, path)` ahead of every call. That function may wait, raise or count."""

    def __init__(self, before):
        self.before = before

    def status(self, path):
        self.before("status", path)
        return super().status(path)

    def has_changed(self, path, previous):
        self.before("has_changed", path)
        return super().has_changed(path, previous)

    def list_folder(self, path):
        self.before("list_folder", path)
        return super().list_folder(path)

    def open_file(self, path):
        self.before("open_file", path)
        return super().open_file(path)


class CountingDisk(LocalVolume):
    """Records how many bytes each read returns."""

    def __init__(self):
        self.counts = []
        self.bytes_by_path = Counter()

    def open_file(self, path):
        def note(count):
            self.counts.append(count)
            self.bytes_by_path[path] += count

        class CountingFile(io.FileIO):
            def readinto(self, target):
                note(count := super().readinto(target))
                return count

            def read(self, size=-1):
                note(len(data := super().read(size)))
                return data

        return CountingFile(path)
