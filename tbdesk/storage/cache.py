"""The disk cache of points, and of remote and unpacked logs. Items are small. The least recently used go first.

Any thread or process may use the cache at any time. An item that is missing or damaged is simply made again.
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
"""The version of the items' format. Each version uses only its own folder."""
BLOCK = 1 << 20
DEFAULT_LIMIT = 5 * 10**9
MIN_LIMIT = 25 * 10**7
_SETTINGS = "cache.json"
_SETTINGS_VERSION = 1
_MIN_ITEM_SIZE = 4096
_lock = threading.Lock()
_room: dict[str, int] = {}
"""For each cache folder, the bytes that may be written before the folder is measured again."""
_temporary_limit: int | None = None


def folder() -> str:
    return os.path.join(cache_folder(), "logs")


def limit() -> int:
    if _temporary_limit is not None:
        return _temporary_limit
    with suppress(StoredFileError):
        stored_limit = read_stored(config_file(_SETTINGS), _SETTINGS_VERSION).get("limit_bytes")
        if type(stored_limit) is int:
            return max(stored_limit, MIN_LIMIT)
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
    return sum(item_size for _, item_size, _ in _items())


def clear() -> None:
    shutil.rmtree(folder(), ignore_errors=True)


def get(key: str) -> bytes | None:
    name, path = _name_and_path(key)
    try:
        with open(path, "rb", buffering=0) as file:
            checksum, data = file.read(4), file.readall()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    return data if checksum == _checksum(name, data) else None


def get_part(key: str, start: int, size: int) -> bytes:
    """Reads from an item of `put_unchecked`. The result may be short or damaged, so the caller must verify it."""
    path = _name_and_path(key)[1]
    try:
        with open(path, "rb", buffering=0) as file:
            file.seek(start)
            data = file.read(size)
    except OSError:
        return b""
    with suppress(OSError):
        os.utime(path)
    return data


def remove(key: str) -> None:
    with suppress(OSError):
        os.remove(_name_and_path(key)[1])


def put(key: str, data: bytes) -> bool:
    """Returns False if the item could not be written."""
    name, path = _name_and_path(key)
    return _write(path, _checksum(name, data), data)


def put_unchecked(key: str, data: bytes | memoryview) -> bool:
    """Like `put`, for an item that is read in parts, and whose caller has a checksum of each part."""
    return _write(_name_and_path(key)[1], b"", data)


def _write(path: str, checksum: bytes, data: bytes | memoryview) -> bool:
    temporary = f"{path}.{os.urandom(4).hex()}"
    top = folder()
    needed = max(len(data), _MIN_ITEM_SIZE)
    try:
        os.makedirs(top, 0o700, exist_ok=True)  # The logs may be private.
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with _lock:
            room = _room.get(top, 0) - needed
            _room[top] = room if room >= 0 else _trim() - needed
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(checksum)
            file.write(data)
        os.replace(temporary, path)
    except OSError:
        with suppress(OSError):
            os.remove(temporary)
        return False
    return True


def _name_and_path(key: str) -> tuple[str, str]:
    name = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:32]
    return name, os.path.join(folder(), f"version-{VERSION}", name)


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(4)


def _items() -> list[tuple[float, int, str]]:
    """Returns the time of last use, the size and the path of each item."""
    items = []
    for parent, _, names in os.walk(folder()):
        for path in (os.path.join(parent, name) for name in names):
            with suppress(OSError):
                status = os.lstat(path)
                items.append((status.st_mtime, max(status.st_size, _MIN_ITEM_SIZE), path))
    return items


def _trim() -> int:
    """Removes the oldest items until a tenth of the limit is free. Returns that tenth, in bytes."""
    items = sorted(_items())
    max_size = limit()
    excess = sum(item_size for _, item_size, _ in items) - (max_size - max_size // 10)
    for _, item_size, path in items:
        if excess <= 0:
            break
        with suppress(OSError):
            os.remove(path)
        excess -= item_size
    return max_size // 10
