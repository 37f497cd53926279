import math
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbdesk import kernel
from tbdesk.kernel.interface import mask
from tests.kernel import fuzzing
from tests.support import wire
from tests.support.places import DATA


def test_the_native_kernel_is_in_use():
    assert kernel.default().NAME == "native"


def test_without_the_native_kernel_python_takes_over():
    hide = "import sys; sys.modules['tbdesk.kernel._native'] = None; import tbdesk, tbdesk.kernel as k"
    code = f"{hide}; print(k.describe(), tbdesk.load(sys.argv[1]))"
    output = subprocess.check_output([sys.executable, "-c", code, DATA / "resume"], text=True)
    assert output == "python reader, crcmod checksums <Logs: runs=6, points=419, problems=0>\n"


def test_the_standard_crc_check_value(engine):
    assert engine.crc32c(b"123456789") == 0xE3069283
    assert mask(0xE3069283) == 0xC78AB0E5


@pytest.mark.parametrize("method", ["crc32c", "crc32c_portable"])
def test_checksums_at_every_length_and_alignment(method):
    checksum, data = getattr(kernel.named("native"), method), memoryview(random.Random(0).randbytes(100_000))
    for start in range(9):
        for size in [*range(70), 3071, 3072, 3073, 99_000]:
            piece = data[start : start + size]
            assert checksum(piece) == checksum(piece[size // 3 :], checksum(piece[: size // 3])) == wire.crc32c(piece)


def test_both_readers_agree_on_valid_odd_and_broken_files(tmp_path):
    assert sum(fuzzing.compare(seed, tmp_path) for seed in range(1500)) > 5000


def test_the_kernel_itself_reads_ordinary_events():
    data = wire.VERSION + wire.scalars(range(300)) + wire.summary(1, wire.value("t", wire.tensor(9, b"\x50\x07")))
    assert kernel.named("native").Columns(0, False).scan(data, 0, len(data)) == len(data)


def test_published_columns_outlive_growth_and_their_owner(engine):
    columns, published = engine.Columns(0, False), []
    for step in range(2000):
        columns.append(b"t", 0, b"", step, 0.0, 0.0)
        if step % 97 == 0:
            published += columns.changes()
    del columns
    assert len(published) == 21
    for _, _, _, size, _, block in published:
        steps = np.frombuffer(block, "i8", size)
        assert steps.tolist() == list(range(size))
        assert not steps.flags.writeable


@given(st.lists(st.floats(-1e6, 1e6) | st.sampled_from([math.nan, math.inf]), min_size=1), st.floats(0, 0.999))
def test_smoothing_matches_tensorboard(values, weight):
    expected, running, count = [], 0.0, 0
    for value in values:
        if math.isfinite(value):
            running, count = weight * running + (1 - weight) * value, count + 1
        expected.append(running / (1 - weight**count) if math.isfinite(value) else value)
    for name in ("native", "python"):
        result = np.array(values)
        kernel.named(name).smooth(result.data, weight)
        np.testing.assert_allclose(result, expected, rtol=1e-9, atol=1e-5)


def test_columns_that_share_slabs_keep_their_points():
    native, tags = kernel.named("native"), [f"tag{number}" for number in range(40)]
    logged = [(step, tag) for step in range(600) for tag in tags[: 10 + step // 5]]
    data = memoryview(b"".join(wire.scalar(step, tag=tag) for step, tag in logged))
    published = []
    for _ in range(40):  # This fills several slabs, and frees all but a few columns in each.
        columns, at = native.Columns(0, False), 0
        while at < len(data):
            at += columns.scan(data[at : at + 400_000], at, len(data))
            published += columns.changes()[len(published) % 7 :: 9]
    native.release_memory()
    for tag, _, _, size, _, block in published:
        first = max(0, 5 * (tags.index(tag.decode()) - 9))
        steps, _, values = np.frombuffer(block, "f8").reshape(3, -1)[:, :size]
        assert steps.view("i8").tolist() == values.tolist() == list(range(first, first + size))


def test_columns_are_not_copied_without_room():
    data, native = wire.scalars(range(1000)), kernel.named("native")
    assert native.Columns(0, False).scan(data, 0, 0, 100_000) == len(data)
    with pytest.raises(MemoryError):
        native.Columns(0, False).scan(data, 0, 0, 10_000)
