"""Points that leave memory come back from the cache or the log. A bad cache costs time, and never a wrong point."""

import io
import json
import os
import random
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import tbdesk
from tbdesk import kernel
from tbdesk.formats.events import page_memory
from tbdesk.formats.events.reader import PageSizes
from tbdesk.model.chunks import PointsLost
from tbdesk.model.run import Run
from tbdesk.storage import cache, volumes
from tbdesk.storage.local import LocalVolume
from tests.benchmarks.make_logdirs import Workload, write_run
from tests.kernel.fuzzing import any_file
from tests.support import wire
from tests.support.commands import tbdesk as run_command
from tests.support.reading import Followed
from tests.support.series import Drawing

SMALL = PageSizes(usual=600, per_column=0, min_cached_file=0, min_cached_source=1)
STEPS = 500


class CountingDisk(LocalVolume):
    """Reads in small pieces, as pages end only between two pieces."""

    bytes_read = 0

    def open_file(self, path):
        disk = self

        class File(io.FileIO):
            chunk_size = 300

            def readinto(self, target):
                disk.bytes_read += (count := super().readinto(target))
                return count

        return File(path)


@pytest.fixture
def disk(tmp_path):
    """Only the newest page stays in memory."""
    with volumes.mount(tmp_path, disk := CountingDisk()), page_memory.using_limit(0):
        yield disk


@pytest.fixture
def log(tmp_path, disk):
    path = wire.write(tmp_path, wire.scalars(range(STEPS)))
    assert opened(path).steps == list(range(STEPS))
    return path


def opened(path, engine=None):
    return Followed(path, engine, sizes=SMALL, source_size=max(1, path.stat().st_size))


def cached_files():
    return sorted(path for path in Path(cache.folder()).rglob("*") if path.is_file())


def test_pages_give_what_the_whole_file_gives(tmp_path, disk):
    pages = 0
    for seed in range(80):
        rng = random.Random(seed)
        data = b"".join(any_file(rng) for _ in range(4))
        cut = rng.randrange(len(data) + 1)
        path = wire.write(tmp_path / str(seed), data[:cut])
        engine = kernel.named("python" if seed % 4 == 0 else "native")
        uncached, cached = Followed(path, engine, sizes=SMALL), opened(path, engine)
        wire.append(path, data[cut:])
        with page_memory.using_limit(1 << 30):
            expected = Followed(path).everything()
        resumed = opened(path, engine)
        for followed in (uncached.read(), resumed, cached.read(), opened(path, engine)):
            assert followed.everything() == expected, f"seed {seed}"
        pages += sum(len(block.chunks) - 1 for segment in resumed.segments for block in segment.series.values())
    assert pages > 200


def test_a_second_open_reads_only_what_is_new(log, disk):
    disk.bytes_read = 0
    assert opened(log).steps == list(range(STEPS)) and disk.bytes_read < 600
    wire.append(log, added := wire.scalars(range(STEPS, STEPS + 50)))
    disk.bytes_read = 0
    assert opened(log).steps == list(range(STEPS + 50)) and len(added) <= disk.bytes_read < len(added) + 1500


def test_a_page_that_is_used_often_is_loaded_whole_and_still_verified(log):
    followed = opened(log)
    for path in cached_files()[::2]:
        path.write_bytes(wire.flipped(path.read_bytes(), 9))
    with page_memory.using_limit(1 << 30):
        assert all(followed.column("values") == list(range(STEPS)) for _ in range(70))
        for path in (log, *cached_files()):
            path.unlink()
        assert followed.column("wall_times") == [wire.START + step for step in range(STEPS)]


def test_without_a_cache_a_large_log_is_not_read_once_for_each_tag(tmp_path, disk):
    tags = "abcdefgh"
    path = wire.write(tmp_path, b"".join(wire.scalar(step, tag=tag) for step in range(100) for tag in tags))
    followed = Followed(path, sizes=SMALL._replace(min_spilled_file=0))
    reads = []
    for tag in tags:
        disk.bytes_read = 0
        assert followed.column("values", tag) == list(range(100))
        reads.append(disk.bytes_read)
    assert all(reads[:2]) and not any(reads[3:]) and not cached_files()


def test_a_page_ends_between_two_steps(tmp_path, disk):
    path = wire.write(tmp_path, b"".join(wire.scalar(step, tag=tag) for step in range(100) for tag in "abc"))
    blocks = opened(path).segments[0].scalars.values()
    (sizes,) = {tuple(chunk.size for chunk in block.chunks) for block in blocks}
    assert len(sizes) > 5


def rewrite_in_place(path):
    before = path.stat()
    wire.overwrite(path, len(wire.scalars(range(200))), wire.scalar(200, -1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_by_a_longer_file(path):
    rewrite_in_place(path)
    wire.write(path.parent, path.read_bytes() + wire.scalar(STEPS), "new").replace(path)


@pytest.mark.parametrize(
    "change",
    [
        rewrite_in_place,
        replace_by_a_longer_file,
        lambda path: os.truncate(path, 9000),
        lambda path: path.write_bytes(wire.scalars(range(STEPS + 9), since=5)),
    ],
)
def test_a_changed_log_is_noticed(log, change):
    before = Followed(log).everything()
    change(log)
    assert opened(log).everything() == Followed(log).everything() != before


def test_a_log_that_is_rewritten_while_it_is_open_is_read_again(log):
    followed = opened(log)
    wire.overwrite(log, len(wire.scalars(range(200))), wire.scalar(200, -1))
    os.utime(log, ns=(0, 0))
    assert followed.read().column("values")[200] == -1


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: path.write_bytes(wire.flipped(path.read_bytes(), 9)),
        lambda path: path.write_bytes(bytes(path.stat().st_size)),
        lambda path: path.write_bytes(cached_files()[0].read_bytes()),
        lambda path: (path.unlink(), path.mkdir()),
    ],
)
@pytest.mark.parametrize("is_open", [False, True])
def test_a_damaged_cache_gives_the_same_points(log, damage, is_open):
    expected = Followed(log).everything()
    followed = opened(log) if is_open else None
    assert len(cached_files()) > 10
    for path in cached_files():
        damage(path)
    assert (followed or opened(log)).everything() == expected


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, disk, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(wire.write(tmp_path, b"", "a file")))
    assert opened(wire.write(tmp_path, wire.scalars(range(STEPS)))).steps == list(range(STEPS))


def test_a_source_keeps_within_the_limit_and_gives_up_its_times_first(tmp_path, disk):
    path = wire.write(tmp_path, wire.scalars(range(40_000)))
    sizes = SMALL._replace(usual=200_000)
    with cache.using_limit(300_000):
        Followed(path, sizes=sizes, source_size=path.stat().st_size)
        disk.bytes_read = 0
        again = Followed(path, sizes=sizes, source_size=path.stat().st_size)
        assert again.steps == list(range(40_000)) and disk.bytes_read < 600
        assert again.column("wall_times") == [wire.START + step for step in range(40_000)]
        assert 160_000 < cache.size() < 300_000


def test_points_that_are_nowhere_any_more_are_an_error_and_the_log_is_read_again(log):
    followed = opened(log)
    for path in cached_files():
        path.unlink()
    rewrite_in_place(log)
    with pytest.raises(PointsLost, match="has changed since it was read"):
        followed.column("values")
    notes = Drawing(Run("a", "a", "a", followed.segments)).figure.notes
    assert notes[0].startswith("a is not shown: the file has changed")
    assert followed.read().column("values")[200] == -1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_the_cache_is_private(log):
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [Path(cache.folder()), *cached_files()])


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    write_run(folder / "events.out.tfevents.1", Workload(1, 2, 0), 320_000, seed=0)
    return folder


def test_commands_and_python_use_the_cache_unless_told_not_to(large):
    uncached = run_command("info", large, "--json", "--no-cache").stdout
    expected = tbdesk.load(large, cache=False).scalars()
    assert json.loads(uncached)["runs"] and not cached_files()
    assert run_command("info", large, "--json").stdout == uncached and cached_files()
    with volumes.mount(large, disk := CountingDisk()):
        assert tbdesk.load(large).scalars().equals(expected) and disk.bytes_read < 1000
    assert len(expected) == 640_000 and len(list(large.iterdir())) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
def test_processes_share_the_cache_while_the_disk_is_full_for_one(large):
    import resource

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    command = [sys.executable, "-m", "tbdesk", "info", large, "--json", "--strict"]
    processes = [
        subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=limit) for limit in (fill_disk, None, None)
    ]
    assert len({process.communicate()[0] for process in processes}) == 1
    assert not any(process.returncode for process in processes)
    assert tbdesk.load(large).scalars().equals(tbdesk.load(large, cache=False).scalars())
    assert not any(path.suffix for path in cached_files())  # Nothing half written is left.


def test_an_overview_comes_from_the_cache_in_the_next_process(large, tmp_path):
    def picture(name, *flags):
        assert not run_command("plot", large, "--tags", "metric0", "-o", tmp_path / name, *flags).returncode
        return (tmp_path / name).read_bytes()

    first = picture("first.png")
    # Without the pages, the second picture can come only from the overview, or it would fill the cache again.
    pages = [path for path in cached_files() if path.stat().st_size > 1 << 20]
    for path in pages:
        path.unlink()
    assert len(pages) == 2 and picture("second.png") == first and not any(map(Path.exists, pages))
