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
from tbdesk.kernel.pages import NAME, SUMMARY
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


@pytest.mark.parametrize("count", [400, pytest.param(1500, marks=pytest.mark.slow)])
def test_both_readers_agree_on_valid_odd_and_broken_files(tmp_path, count):
    assert sum(fuzzing.compare(seed, tmp_path) for seed in range(count)) > count * 10 / 3


def test_the_kernel_itself_reads_ordinary_events():
    data = wire.VERSION + wire.scalars(range(300)) + wire.summary(1, wire.value("t", wire.tensor(9, b"\x50\x07")))
    assert kernel.named("native").Columns(0, False).scan(data, 0, len(data)) == len(data)


ODD_STEPS = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 3)
ODD_FLOATS = st.floats() | st.floats(width=32) | st.sampled_from([0.0, -0.0, 1.5])


@given(st.lists(st.tuples(st.sets(st.integers(0, 11)), ODD_STEPS, ODD_FLOATS, ODD_FLOATS), max_size=6))
def test_both_kernels_pack_a_page_alike(rows):
    pages = []
    for name in ("native", "python"):
        columns = kernel.named(name).Columns(0, False)
        columns.declare(NAME.pack(0, 5, 6) + b"emptyplugin")
        for tags, step, time, value in rows:
            for tag in sorted(tags):
                is_image = tag % 4 == 3
                columns.append(b"t%d" % tag, 2 * is_image, b"", step, time, 1000 * tag if is_image else value)
        summaries, data, *ends = columns.pack()
        pages.append((columns.names(), repr(list(SUMMARY.iter_unpack(summaries))), bytes(data), ends))
    assert pages[0] == pages[1]


@pytest.mark.parametrize(
    ("step", "time", "value", "bytes_per_step"),
    [
        (lambda step: 10 * step, lambda step, tag: step, 0.5, 8 + 4 * 5),
        (lambda step: step**2, lambda step, tag: step, 0.5, 8 + 8 + 4 * 5),
        (lambda step: step, lambda step, tag: step + tag / 10, 0.5, (8 + 4) * 5),
        (lambda step: step, lambda step, tag: step, 0.1, 8 + 8 * 5),
    ],
)
def test_a_page_stores_what_tags_share_once_and_keeps_float32(engine, step, time, value, bytes_per_step):
    columns = engine.Columns(0, False)
    for number in range(100):
        for tag in range(5):
            columns.append(b"t%d" % tag, 0, b"", step(number), time(number, tag), value)
    assert len(memoryview(columns.pack()[1])) == 100 * bytes_per_step


def test_columns_that_outgrow_their_workspace_keep_their_points():
    data, native = wire.scalar(1, tag="a") + wire.scalar(1, 2, tag="b"), kernel.named("native")
    for repeats in (700_000, 9000):  # The second columns reuse the workspace of the first.
        columns = native.Columns(0, False)
        columns.scan(data * repeats, 0, len(data) * repeats)
        totals = [(fields[0], fields[14]) for fields in SUMMARY.iter_unpack(columns.pack()[0])]
        assert totals == [(repeats, repeats), (repeats, 2 * repeats)]
        del columns
    native.release_memory()


@given(st.lists(st.floats()), st.floats(0, 0.999), st.integers(0, 20))
def test_smoothing_in_two_parts_is_the_same_to_the_last_bit(values, weight, cut):
    for engine in (kernel.named("native"), kernel.named("python")):
        whole = np.array([*np.linspace(0, 1, 200), *values, 1.0, 2.0])
        parts = whole.copy()
        engine.smooth(whole.data, weight)
        engine.smooth(parts[10 * cut + 1 :].data, weight, engine.smooth(parts[: 10 * cut + 1].data, weight))
        assert np.array_equal(whole, parts, equal_nan=True)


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
