"""The points of a table that do not fit in memory go to a temporary file, and stay the same."""

import gc
import tempfile

import numpy as np
import pytest

import tbdesk
from tbdesk.formats.growing import GrowingSegment
from tbdesk.series import spilled_arrays
from tbdesk.series.spilled_arrays import SpilledArray
from tests.support.reading import only_run

ROWS = 20_000


@pytest.fixture
def table(tmp_path):
    random = np.random.default_rng(0)
    columns = {
        "step": np.cumsum(random.integers(1, 9, ROWS)),
        "loss": random.random(ROWS),
        "acc": random.integers(0, 256, ROWS) / 256,
    }
    lines = (",".join(map(repr, row)) for row in zip(*(column.tolist() for column in columns.values()), strict=True))
    (tmp_path / "metrics.csv").write_text("\n".join([",".join(columns), *lines, ""]))
    return tmp_path, columns


def spilled_in(segment):
    arrays = [array for block in segment.scalars.values() for chunk in block.chunks for array in chunk.arrays]
    return [array for array in arrays if isinstance(array, SpilledArray)]


def test_every_bit_comes_back(table):
    folder, columns = table
    with spilled_arrays.using_limit(0):
        frame = tbdesk.load(folder).scalars(wide=True)
        spilled = spilled_in(only_run(folder).segments[0])
    assert all(frame[name].tolist() == column.tolist() for name, column in columns.items())
    # The steps are written once, and the accuracy as float32.
    assert sum(array.nbytes for array in set(spilled)) == ROWS * (8 + 8 + 4)


def test_points_stay_in_memory_if_no_temporary_file_can_be_made(table, monkeypatch):
    folder, columns = table
    gc.collect()
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "missing"))
    with spilled_arrays.using_limit(0):
        (segment,) = only_run(folder).segments
    assert segment.scalars["loss"].values.tolist() == columns["loss"].tolist()
    assert not spilled_in(segment)


def test_the_memory_of_closed_logs_is_used_again():
    def segment():
        growing = GrowingSegment("log")
        growing.append("loss", np.arange(1 << 20), np.nan, np.full(1 << 20, 0.1))
        return growing.segment()

    gc.collect()
    with spilled_arrays.using_limit(30 << 20):
        first, second = segment(), segment()
        assert not spilled_in(first) and spilled_in(second)
        del first, second
        assert not spilled_in(segment())
