"""A local disk on which a test can intercept calls."""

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
