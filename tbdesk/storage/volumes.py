"""Access to every log, whether on a disk, on another machine or in an archive. Any thread may call these functions."""

from __future__ import annotations

import io
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

from tbdesk.storage import local
from tbdesk.storage.errors import Interrupted
from tbdesk.storage.listing import Listing, Status
from tbdesk.storage.locations import ARCHIVE_SUFFIXES, is_remote, is_within, split

if TYPE_CHECKING:
    from tbdesk.storage.archives.archive import Archive
    from tbdesk.storage.remote.host import Host
    from tbdesk.storage.remote.interface import ConnectionTiming


class Volume(Protocol):
    def status(self, path: str) -> Status: ...
    def has_changed(self, path: str, previous: Status) -> bool: ...
    def list_folder(self, path: str) -> Listing: ...
    def real_path(self, path: str) -> str: ...
    def open_file(self, path: str) -> io.RawIOBase: ...


_lock = threading.Lock()
_holds: Counter[str] = Counter()
_hosts: dict[str, Host] = {}
_archives: dict[str, Archive] = {}
_mounts: list[tuple[str, Volume]] = []
"""Prefix and volume, oldest first."""
_timing: ConnectionTiming | None = None


def status(path: str) -> Status:
    """For a remote file, the status dates from the last `update_listing`."""
    return _volume(path).status(path)


def has_changed(path: str, previous: Status) -> bool:
    return _volume(path).has_changed(path, previous)


def list_folder(path: str) -> Listing:
    return _volume(path).list_folder(path)


def real_path(path: str) -> str:
    return _volume(path).real_path(path)


def open_file(path: str) -> io.RawIOBase:
    return _volume(path).open_file(path)


def is_on_disk(path: str) -> bool:
    if is_remote(path):
        return False
    volume = _volume(path)
    return volume is local or isinstance(volume, local.LocalVolume)


@contextmanager
def mount(prefix: str | os.PathLike[str], volume: Volume) -> Iterator[None]:
    """Serves `prefix` and every path below it from `volume`, in all threads. The volume gets whole paths.

    Where mounts overlap, the newest wins.
    """
    entry = (os.fspath(prefix).rstrip("/" + os.sep), volume)
    _mounts.append(entry)
    try:
        yield
    finally:
        _mounts.remove(entry)


@contextmanager
def using_timing(timing: ConnectionTiming) -> Iterator[None]:
    """Gives these delays and time limits to every host or bucket that is first used inside the block."""
    global _timing
    previous = _timing
    _timing = timing
    try:
        yield
    finally:
        _timing = previous


def hold(source: str) -> None:
    """A remote source or an archive can be read only between `hold` and `release`. Neither call blocks."""
    with _lock:
        _holds[source] += 1


def release(source: str) -> None:
    with _lock:
        _holds[source] -= 1
        if _holds[source]:
            return
        del _holds[source]
        _archives.pop(source, None)
        if host := _existing_host(source):
            host.forget(source)
            origin = split(source)[0]
            if not _is_held(origin):
                _hosts.pop(origin).connection.close()


def try_again(source: str) -> None:
    """Ends any back-off, also from idle folders, and allows one more login, at the user's request. Does not block."""
    if host := _existing_host(source):
        host.try_again()


def interrupt(source: str) -> None:
    """Cancels the running requests to the source's host. Does not block."""
    if host := _existing_host(source):
        host.connection.interrupt()


def update_listing(source: str, stopped: Callable[[], bool], is_wanted: Callable[[str], bool]) -> list[str]:
    """Updates a held source's listing; call this before each search. Returns messages about what cannot be read.

    `is_wanted` chooses which files of an archive are unpacked.
    """
    problems = _host(source).update_listing(source, stopped) if is_remote(source) and _mounted(source) is None else []
    if not source.lower().endswith(ARCHIVE_SUFFIXES):
        return problems
    container = _disk_or_host(source)
    if container.status(source).is_file:
        from tbdesk.storage.archives.archive import Archive

        with _lock:
            if source not in _holds:
                raise Interrupted("the source was closed")
            if source not in _archives:
                _archives[source] = Archive(source, container, is_wanted)
            archive = _archives[source]
        problems += archive.update_listing(stopped)
    return problems


def _volume(path: str) -> Volume:
    if _archives:
        for root, archive in tuple(_archives.items()):
            if is_within(path, root):
                return archive
    return _disk_or_host(path)


def _disk_or_host(path: str) -> Volume:
    if _mounts and (volume := _mounted(path)) is not None:
        return volume
    return _host(path) if is_remote(path) else local


def _mounted(path: str) -> Volume | None:
    for prefix, volume in reversed(tuple(_mounts)):
        if is_within(path, prefix):
            return volume
    return None


def _existing_host(source: str) -> Host | None:
    return _hosts.get(split(source)[0]) if is_remote(source) else None


def _host(url: str) -> Host:
    origin = split(url)[0]
    if host := _hosts.get(origin):
        return host
    from tbdesk.storage.remote.host import Host

    with _lock:
        if not _is_held(origin):  # A reader that outlives its source must not log in again.
            raise Interrupted("the source was closed")
        if origin not in _hosts:
            _hosts[origin] = Host(origin, _timing)
        return _hosts[origin]


def _is_held(origin: str) -> bool:
    return any(is_remote(source) and split(source)[0] == origin for source in _holds)
