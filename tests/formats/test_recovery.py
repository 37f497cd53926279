"""Files that grow, break and are replaced."""

import gzip
import os
import random
import tracemalloc

import pytest

from tbdesk import kernel
from tbdesk.storage import volumes
from tests.support import wire
from tests.support.reading import Followed
from tests.support.volumes import CountingDisk

BEFORE, TENTH, AFTER = wire.VERSION + wire.scalars(range(10)), wire.scalar(10), wire.scalars(range(11, 20))
WHOLE = BEFORE + TENTH + AFTER
ALL, WITHOUT_TENTH = list(range(20)), [*range(10), *range(11, 20)]


def image(size, fill=b"\x55"):
    return wire.summary(10, wire.value("picture", wire.field(4, (fill * size)[:size])))


@pytest.fixture
def bytes_read(tmp_path):
    with volumes.mount(tmp_path, disk := CountingDisk()):
        yield disk.counts


def test_a_file_cut_at_any_byte_and_then_completed(tmp_path, engine):
    for cut in range(len(WHOLE) + 1):
        reader = Followed(path := wire.write(tmp_path, WHOLE[:cut]), engine)
        assert (reader.steps, reader.problems) == (ALL[: len(reader.steps)], ())
        wire.append(path, WHOLE[cut:])
        assert (reader.read().steps, reader.problems) == (ALL, ())


def test_a_file_that_grows_a_byte_at_a_time(tmp_path, engine):
    reader = Followed(path := wire.write(tmp_path, b""), engine)
    for byte in WHOLE:
        wire.append(path, bytes([byte]))
        assert not reader.read().problems
    assert reader.steps == ALL


def test_only_new_bytes_are_read(tmp_path, bytes_read):
    reader = Followed(path := wire.write(tmp_path, wire.scalars(range(20_000))))
    bytes_read.clear()
    wire.append(path, wire.scalar(20_000))
    assert len(reader.read().steps) == 20_001
    assert sum(bytes_read) < 400


@pytest.mark.parametrize("written", [0, 5, 12, 30])
def test_zeros_at_the_end_that_are_overwritten_later(tmp_path, engine, written):
    size = len(BEFORE) + written
    reader = Followed(path := wire.write(tmp_path, WHOLE[:size].ljust(len(WHOLE), b"\0")), engine)
    assert reader.steps == ALL[:10]
    status = path.stat()
    wire.overwrite(path, size, WHOLE[size:])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (reader.read().steps, reader.problems) == (ALL, ())


def test_filling_zeros_at_the_end_does_not_read_the_start_again(tmp_path, bytes_read):
    start = wire.scalars(range(20_000))
    reader = Followed(path := wire.write(tmp_path, start + bytes(len(TENTH))))
    bytes_read.clear()
    wire.overwrite(path, len(start), TENTH)
    assert len(reader.read().steps) == 20_001
    assert sum(bytes_read) < 1000


def test_zeros_in_the_middle_that_are_overwritten_later(tmp_path, engine):
    reader = Followed(path := wire.write(tmp_path, BEFORE + bytes(len(TENTH)) + AFTER), engine)
    assert reader.steps == WITHOUT_TENTH
    wire.overwrite(path, len(BEFORE), TENTH)
    wire.append(path, wire.scalar(20))
    assert (reader.read().steps, reader.problems) == ([*ALL, 20], ())


def test_zeros_that_stay(tmp_path, engine):
    reader = Followed(wire.write(tmp_path, BEFORE + bytes(4096) + TENTH + AFTER), engine)
    (problem,) = reader.problems
    assert (reader.steps, problem.offset) == (ALL, len(BEFORE))
    assert "hole of zeros" in problem.message
    assert "4,096 bytes" in problem.message


def test_any_flipped_bit_loses_only_its_record(tmp_path, engine):
    for offset in range(len(TENTH)):
        for bit in range(8):
            reader = Followed(wire.write(tmp_path, BEFORE + wire.flipped(TENTH, offset, bit) + AFTER), engine)
            assert (reader.steps, [problem.offset for problem in reader.problems]) == (WITHOUT_TENTH, [len(BEFORE)])


def test_a_flipped_bit_in_the_last_record_is_listed_and_later_records_are_read(tmp_path, engine):
    reader = Followed(path := wire.write(tmp_path, BEFORE + wire.flipped(TENTH, 30)), engine)
    assert "fails its checksum" in reader.problems[0].message
    for byte in AFTER:
        wire.append(path, bytes([byte]))
        assert [problem.offset for problem in reader.read().problems] == [len(BEFORE)]
    assert reader.steps == WITHOUT_TENTH


@pytest.mark.parametrize("size", [1, 11, 12, 500, 1_200_000])
def test_inserted_garbage(tmp_path, engine, size):
    reader = Followed(wire.write(tmp_path, BEFORE + random.Random(size).randbytes(size) + TENTH + AFTER), engine)
    assert (reader.steps, [problem.offset for problem in reader.problems]) == (ALL, [len(BEFORE)])


@pytest.mark.parametrize("torn", [TENTH, image(300), image(100_000)], ids=["scalar", "image", "longer than the file"])
def test_a_record_torn_at_any_byte_with_good_ones_after_it(tmp_path, engine, torn):
    for cut in range(1, min(len(torn), 400)):
        reader = Followed(wire.write(tmp_path, BEFORE + torn[:cut] + AFTER), engine)
        assert (reader.steps, [problem.offset for problem in reader.problems]) == (WITHOUT_TENTH, [len(BEFORE)]), cut


def test_records_inside_a_damaged_payload_are_not_points(tmp_path, engine):
    nest = image(500, fill=wire.scalar(777))
    reader = Followed(wire.write(tmp_path, BEFORE + wire.flipped(nest, 15) + AFTER), engine)
    assert (reader.steps, len(reader.problems)) == (WITHOUT_TENTH, 1)


def test_records_inside_an_unfinished_payload_disappear_once_it_is_finished(tmp_path, engine):
    nest = image(500, fill=wire.scalar(777))
    reader = Followed(path := wire.write(tmp_path, BEFORE + nest[:300]), engine)
    wire.append(path, nest[300:] + AFTER)
    assert (reader.read().steps, reader.problems) == (WITHOUT_TENTH, ())


@pytest.mark.parametrize("size", [600_000, 17_000_000])
def test_records_larger_than_a_chunk(tmp_path, engine, size):
    reader = Followed(wire.write(tmp_path, BEFORE + image(size) + AFTER), engine, should_pause=lambda: True)
    assert (reader.steps, reader.problems) == (WITHOUT_TENTH, ())
    assert reader.segments[0].series["picture", "image"].size == 1


@pytest.mark.parametrize("length", [40_000_000, 2**31 - 1, 2**62])
def test_a_false_length_allocates_little(tmp_path, length):
    path = wire.write(tmp_path, BEFORE + wire.header(length) + b"\1" * 41_000_000 + AFTER)
    tracemalloc.start()
    reader = Followed(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert reader.steps == WITHOUT_TENTH
    assert peak < 3_000_000


@pytest.mark.parametrize("length", [5_000, 2_000_000, 20_000_000])
def test_false_headers_by_the_thousand_take_linear_work(tmp_path, bytes_read, length):
    class CountingKernel:
        checked = 0

        def crc32c(self, data, crc=0):
            self.checked += len(data)
            return kernel.default().crc32c(data, crc)

        def __getattr__(self, name):
            return getattr(kernel.default(), name)

    data = BEFORE + wire.header(length) * 20_000 + b"\1" * length + AFTER
    engine = CountingKernel()
    reader = Followed(wire.write(tmp_path, data), engine)
    assert reader.steps == WITHOUT_TENTH
    assert max(engine.checked, sum(bytes_read)) < 80_000_000 + 8 * len(data)


def test_garbage_is_searched_once(tmp_path, bytes_read):
    reader = Followed(path := wire.write(tmp_path, random.Random(0).randbytes(8_000_000)), should_pause=lambda: True)
    wire.append(path, AFTER)
    assert reader.read().steps == ALL[11:]
    assert sum(bytes_read) < 8_100_000


def test_the_list_of_problems_is_bounded(tmp_path):
    reader = Followed(wire.write(tmp_path, b"".join(wire.scalar(step) + b"?" * 20 for step in range(500)) + TENTH))
    assert (len(reader.steps), len(reader.problems)) == (501, 101)
    assert reader.problems[-1].message.startswith("400 more damaged places")


@pytest.mark.parametrize(
    ("data", "hint"),
    [(gzip.compress(WHOLE), "gzip"), (b"version https://git-lfs.example/spec/v1\noid", "git lfs pull")],
    ids=["gzip", "lfs"],
)
def test_a_file_in_another_format_says_which(tmp_path, data, hint):
    assert hint in Followed(wire.write(tmp_path, data)).problems[0].message


def replace(path, data):
    os.replace(wire.write(path.parent, data, "incoming"), path)


def test_a_longer_copy_is_read_from_where_reading_stopped(tmp_path, bytes_read):
    start = wire.scalars(range(5000))
    reader = Followed(path := wire.write(tmp_path, start))
    bytes_read.clear()
    replace(path, start + wire.scalar(5000))
    assert reader.read().steps == list(range(5001))
    assert sum(bytes_read) < 400


@pytest.mark.parametrize("steps", [range(3), range(100, 110), range(100, 150), [*range(9), 50, 51]])
def test_a_shorter_or_different_file_is_read_from_the_top(tmp_path, engine, steps):
    reader = Followed(path := wire.write(tmp_path, BEFORE), engine)
    replace(path, wire.VERSION + wire.scalars(steps))
    assert (reader.read().steps, reader.problems) == (list(steps), ())


def test_a_damaged_file_replaced_by_an_intact_copy(tmp_path, engine):
    reader = Followed(path := wire.write(tmp_path, BEFORE + wire.flipped(TENTH, 20) + AFTER), engine)
    replace(path, WHOLE)
    assert (reader.read().steps, reader.problems) == (ALL, ())


@pytest.mark.parametrize("size", [3, 100, 4096])
@pytest.mark.parametrize("padding", [0, 500])
def test_a_hole_at_any_alignment_is_read_once_it_is_filled(tmp_path, size, padding):
    data = wire.scalars(range(150)) + image(9000) + wire.scalars(range(150, 300))
    starts = list(range(1000, 1045))
    if size > 64:
        starts.append(8000)  # Inside the image.
    for start in starts:
        holed = (
            data[:start] + bytes(size) + data[start + size :] if not padding else data[:start].ljust(len(data), b"\0")
        )
        reader = Followed(path := wire.write(tmp_path, holed + bytes(padding)))
        wire.overwrite(path, 0, data + wire.scalar(300))
        assert (reader.read().steps, len(reader.problems)) == (list(range(301)), 1 if padding else 0), start
        assert reader.segments[0].series["picture", "image"].size == 1
