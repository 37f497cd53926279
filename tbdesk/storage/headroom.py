"""How much more memory this process may use. Linux kills a process that uses too much, so check first."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from mmap import PAGESIZE

_MIN_RESERVE = 128 << 20
_MAX_RESERVE = 2 << 30
_REMEASURE_SECONDS = 0.02
_PROC = "/proc"
_CGROUPS = "/sys/fs/cgroup"
# For each cgroup version: the limit file, the usage file, and the lines that count the page cache, which can be freed.
_CGROUP_1 = "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file ", "total_inactive_file ")
_CGROUP_2 = "memory.max", "memory.current", ("active_file ", "inactive_file ")
_latest = float("-inf"), 0
"""The time and result of the last measurement."""
_source: Callable[[], int] | None = None


def require(size: int = 0) -> None:
    """Raises MemoryError unless `size` more bytes would leave enough to show what is loaded. Any thread may call it."""
    if is_short(size):
        raise MemoryError


def is_short(size: int = 0) -> bool:
    return size > spare()


def spare() -> int:
    """Returns the free bytes less a reserve for showing what is loaded. The result may be negative."""
    global _latest
    if (source := _source) is not None:
        return source()
    now = time.monotonic()
    if now - _latest[0] > _REMEASURE_SECONDS:
        _latest = now, measure(_PROC, _CGROUPS)
    return _latest[1]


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
        free, used = usage_from_proc(proc, cgroups) if sys.platform == "linux" else usage_from_psutil()
    except (OSError, ValueError, ImportError):
        return sys.maxsize
    return free - min(max(_MIN_RESERVE, used // 4), _MAX_RESERVE)


@cache
def _process_limits() -> tuple[int, int]:
    """Returns the limits of `ulimit -v` and `ulimit -d`, or -1 for none."""
    limits = -1, -1
    if sys.platform == "linux":
        import resource

        limits = resource.getrlimit(resource.RLIMIT_AS)[0], resource.getrlimit(resource.RLIMIT_DATA)[0]
    return limits


def usage_from_psutil() -> tuple[int, int]:
    """Returns the free bytes, and the bytes that this process uses."""
    import psutil

    return psutil.virtual_memory().available, psutil.Process().memory_info().rss


def usage_from_proc(proc: str = _PROC, cgroups: str = _CGROUPS) -> tuple[int, int]:
    """Returns the free and the used bytes. Unlike psutil, this respects a container's or a Slurm job's limit."""
    mapped, used, _, _, _, data, _ = (int(pages) * PAGESIZE for pages in _read_text(proc, "self/statm").split())
    free = [_number_after("MemAvailable:", _read_text(proc, "meminfo")) << 10]
    free += [limit - taken for limit, taken in zip(_process_limits(), (mapped, data), strict=True) if limit >= 0]
    for folder, limit, usage_file, cache_lines in _limited_groups(proc, cgroups):
        with suppress(OSError, ValueError):
            counts = _read_text(folder, "memory.stat")
            free.append(
                limit - int(_read_text(folder, usage_file)) + sum(_number_after(name, counts) for name in cache_lines)
            )
    return min(free), used


@cache
def _limited_groups(proc: str, cgroups: str) -> list[tuple[str, int, str, tuple[str, str]]]:
    groups = []
    for folder, (limit_file, usage_file, cache_lines) in _groups(proc, cgroups):
        with suppress(OSError, ValueError):  # A group without a limit has "max" or a huge number.
            if (limit := int(_read_text(folder, limit_file))) < 1 << 60:
                groups.append((folder, limit, usage_file, cache_lines))
    return groups


def _groups(proc: str, cgroups: str) -> Iterator[tuple[str, tuple[str, str, tuple[str, str]]]]:
    """Yields this process's cgroups and all their ancestors, each with the file names of its version."""
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in _read_text(proc, "self/cgroup").splitlines()):
            if controllers in ("", "memory"):
                parts = [part for part in path.split("/") if part]
                for depth in range(len(parts) + 1):
                    folder = os.path.join(cgroups, controllers, *parts[:depth])
                    yield folder, _CGROUP_1 if controllers else _CGROUP_2


def _read_text(folder: str, name: str) -> str:
    with open(os.path.join(folder, name), "rb", buffering=0) as file:
        return file.read(1 << 14).decode("latin-1")


def _number_after(name: str, text: str) -> int:
    return int(f"\n{text}".partition(f"\n{name}")[2].lstrip().partition("\n")[0].removesuffix(" kB"))
