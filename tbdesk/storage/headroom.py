"""How much more memory this process may take. Linux kills one that takes too much, so it must ask first."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from mmap import PAGESIZE

_LEAST_RESERVE, _MOST_RESERVE = 128 << 20, 2 << 30
_GOOD_FOR_SECONDS = 0.02
_PROC, _CGROUPS = "/proc", "/sys/fs/cgroup"
# By version: the files of the limit and the use, and the lines that count the page cache, which gives way.
_CGROUP_1 = "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file ", "total_inactive_file ")
_CGROUP_2 = "memory.max", "memory.current", ("active_file ", "inactive_file ")
_latest = float("-inf"), 0
_source: Callable[[], int] | None = None


def require(size: int = 0) -> None:
    """Raises MemoryError unless `size` more bytes would leave enough to show what is loaded. Any thread may call it."""
    if is_short(size):
        raise MemoryError


def is_short(size: int = 0) -> bool:
    return size > spare()


def spare() -> int:
    global _latest
    if (source := _source) is not None:
        return source()
    if (now := time.monotonic()) - _latest[0] > _GOOD_FOR_SECONDS:
        _latest = now, _measured()
    return _latest[1]


def addresses() -> int:
    """How much may be reserved, which costs nothing unless `ulimit -v` is set."""
    return sys.maxsize if _address_limit() is None else max(0, spare())


@contextmanager
def using_source(source: Callable[[], int]) -> Iterator[None]:
    """Makes `spare` call `source` every time, in all threads, instead of measuring, until the block ends."""
    global _source
    previous = _source
    _source = source
    try:
        yield
    finally:
        _source = previous


def measure(proc: str, cgroups: str) -> int:
    """Measures the spare bytes now. On Linux, it reads them from the given /proc and cgroup folders."""
    try:
        free, used = _on_linux(proc, cgroups) if sys.platform == "linux" else _elsewhere()
    except (OSError, ValueError, ImportError):
        return sys.maxsize
    return free - min(max(_LEAST_RESERVE, used // 4), _MOST_RESERVE)


@cache
def _address_limit() -> int | None:
    limit = None
    if sys.platform == "linux":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == -1 else limit


def _measured() -> int:
    return measure(_PROC, _CGROUPS)


def _elsewhere() -> tuple[int, int]:
    import psutil

    return psutil.virtual_memory().available, psutil.Process().memory_info().rss


def _on_linux(proc: str = _PROC, cgroups: str = _CGROUPS) -> tuple[int, int]:
    """psutil knows nothing of a container's or a Slurm job's limit."""
    mapped, used = (int(pages) * PAGESIZE for pages in _text(proc, "self/statm").split()[:2])
    free = [_number_after("MemAvailable:", _text(proc, "meminfo")) << 10]
    if (limit := _address_limit()) is not None:
        free.append(limit - mapped)
    for folder, limit, use, cached in _limited_groups(proc, cgroups):
        with suppress(OSError, ValueError):
            counts = _text(folder, "memory.stat")
            free.append(limit - int(_text(folder, use)) + sum(_number_after(name, counts) for name in cached))
    return min(free), used


@cache
def _limited_groups(proc: str, cgroups: str) -> list[tuple[str, int, str, tuple[str, str]]]:
    found = []
    for folder, (limit_file, use, cached) in _groups(proc, cgroups):
        with suppress(OSError, ValueError):  # No limit is spelt "max", or is huge.
            if (limit := int(_text(folder, limit_file))) < 1 << 60:
                found.append((folder, limit, use, cached))
    return found


def _groups(proc: str, cgroups: str) -> Iterator[tuple[str, tuple[str, str, tuple[str, str]]]]:
    """This process's own, and all above it."""
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in _text(proc, "self/cgroup").splitlines()):
            if controllers in ("", "memory"):
                parts = [part for part in path.split("/") if part]
                for depth in range(len(parts) + 1):
                    yield os.path.join(cgroups, controllers, *parts[:depth]), _CGROUP_1 if controllers else _CGROUP_2


def _text(folder: str, name: str) -> str:
    with open(os.path.join(folder, name), "rb", buffering=0) as file:
        return file.read(1 << 14).decode("latin-1")


def _number_after(name: str, text: str) -> int:
    return int(f"\n{text}".partition(f"\n{name}")[2].lstrip().partition("\n")[0].removesuffix(" kB"))
