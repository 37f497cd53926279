"""The disk cache of remote and unpacked logs: small checksummed items, of which the least recently used go first.

Any thread or process may use it at any time. An item that is missing or damaged is simply made again.
"""

import hashlib
import os
import shutil
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tbdesk.storage.places import cache_folder, config_file
from tbdesk.storage.stored import StoredFileError, read_stored, update_stored

VERSION = 1
"""Of the items. Each version has a folder of its own, and never reads another's."""
BLOCK = 1 << 20
DEFAULT_LIMIT, LEAST_LIMIT = 5 * 10**9, 25 * 10**7
_SETTINGS, _SETTINGS_VERSION = "cache.json", 1
_LEAST_ROOM = 4096
_lock = threading.Lock()
_room: dict[str, int] = {}
"""By folder, how much more may be written before it is measured again."""
_temporary_limit: int | None = None


def folder() -> str:
    return os.path.join(cache_folder(), "logs")


def limit() -> int:
    if _temporary_limit is not None:
        return _temporary_limit
    with suppress(StoredFileError):
        if type(chosen := read_stored(config_file(_SETTINGS), _SETTINGS_VERSION).get("limit_bytes")) is int:
            return max(chosen, LEAST_LIMIT)
    return DEFAULT_LIMIT


def set_limit(size: int) -> None:
    """Raises StoredFileError or OSError."""
    update_stored(config_file(_SETTINGS), _SETTINGS_VERSION, lambda stored: stored | {"limit_bytes": size})
    with _lock:
        _room[folder()] = _trim()


@contextmanager
def using_limit(size: int) -> Iterator[None]:
    """Limits the cache to `size` bytes until the block ends. The size is not stored, and has no minimum."""
    global _temporary_limit
    previous = _temporary_limit
    with _lock:
        _temporary_limit = size
        _room.clear()
    try:
        yield
    finally:
        with _lock:
            _temporary_limit = previous
            _room.clear()


def size() -> int:
    return sum(room for _, room, _ in _items())


def clear() -> None:
    shutil.rmtree(folder(), ignore_errors=True)


def get(key: str) -> bytes | None:
    name, path = _place(key)
    try:
        with open(path, "rb", buffering=0) as file:
            checksum, data = file.read(4), file.readall()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    return data if checksum == _checksum(name, data) else None


def put(key: str, data: bytes) -> bool:
    """False if there was no room."""
    name, path = _place(key)
    draft = f"{path}.{os.urandom(4).hex()}"
    try:
        os.makedirs(top := folder(), 0o700, exist_ok=True)  # The logs may be private.
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with _lock:
            room = _room.get(top, 0) - (needed := max(len(data), _LEAST_ROOM))
            _room[top] = room if room >= 0 else _trim() - needed
        with open(draft, "xb") as file:
            file.write(_checksum(name, data))
            file.write(data)
        os.replace(draft, path)
    except OSError:
        with suppress(OSError):
            os.remove(draft)
        return False
    return True


def _place(key: str) -> tuple[str, str]:
    name = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:32]
    return name, os.path.join(folder(), f"version-{VERSION}", name)


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(4)


def _items() -> list[tuple[float, int, str]]:
    found = []
    for place, _, names in os.walk(folder()):
        for path in (os.path.join(place, name) for name in names):
            with suppress(OSError):
                status = os.lstat(path)
                found.append((status.st_mtime, max(status.st_size, _LEAST_ROOM), path))
    return found


def _trim() -> int:
    """Frees a tenth of the limit, and returns it."""
    items, most = sorted(_items()), limit()
    excess = sum(room for _, room, _ in items) - (most - most // 10)
    for _, room, path in items:
        if excess <= 0:
            break
        with suppress(OSError):
            os.remove(path)
        excess -= room
    return most // 10
