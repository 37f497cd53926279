from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbdesk.charts.clipping import Box, clip_line
from tbdesk.series.reduction import Extremes, reduce_line, search, span
from tbdesk.series.smoothing import smoothed


@given(st.data(), st.lists(st.integers(-9, 9), min_size=1, max_size=60))
def test_reduction_keeps_each_columns_ends_and_extremes(data, values):
    y = np.array(values, float)
    starts = sorted(data.draw(st.lists(st.integers(0, len(y)), min_size=2, max_size=8)))
    source, reduced, _ = reduce_line(y, np.array(starts))
    assert (np.diff(source) >= 0).all()
    for first, end in pairwise(starts):
        column, kept = y[first:end], reduced[(source >= first) & (source < end)]
        assert len(kept) <= 4
        if len(column):
            assert (kept.min(), kept.max()) == (column.min(), column.max())
            is_in_band = starts[0] < first and end < starts[-1] and column.min() < column.max() and len(kept) == 2
            assert is_in_band or (kept[0], kept[-1]) == (column[0], column[-1])
    assert {index for index in (starts[0] - 1, starts[-1]) if 0 <= index < len(y)} <= set(source)


def test_searching_integer_steps_with_any_float():
    steps = np.array([-(2**62), 0, 1, 2, 2**62])
    assert search(steps, np.array([-1e300, 0, 0.5, 1, 1e300])).tolist() == [0, 1, 2, 2, 5]
    assert span(steps, 0, 2) == slice(1, 4)


@given(st.lists(st.tuples(st.integers(-20, 30), st.integers(-20, 30), st.booleans()), min_size=2, max_size=12))
def test_clipping_keeps_exactly_what_lies_inside(points):
    box = Box(0.1, 0.2, 10.3, 10.4)
    x, y, joined = (np.array(column) for column in zip(*points, strict=True))
    x, y, fractions = x.astype(float), y.astype(float), np.linspace(0, 1, 4000)[:, None]
    inside = box.contains(x[:-1] + fractions * np.diff(x), y[:-1] + fractions * np.diff(y)).mean(axis=0)
    expected = (np.hypot(np.diff(x), np.diff(y)) * inside)[joined[:-1]].sum()
    new_x, new_y, new_joined = clip_line(x, y, joined, box)
    assert box.contains(new_x, new_y).all()
    assert np.hypot(np.diff(new_x), np.diff(new_y))[new_joined[:-1]].sum() == pytest.approx(expected, abs=0.2)


def test_smoothing_skips_nan():
    np.testing.assert_allclose(smoothed(np.array([1, np.nan, 2, 3]), 0.6), [1, np.nan, 1.625, 2.326531], rtol=1e-6)


@given(st.floats(allow_nan=False), st.floats(0, 0.999))
def test_a_constant_stays_exactly_flat(value, weight):
    values = np.array([value] * 30 + [np.nan] + [value] * 30)
    np.testing.assert_array_equal(smoothed(values, weight), values)


@given(st.integers(0, 9999), st.integers(1, 10_000))
def test_extremes_of_any_slice(start, size):
    y = np.random.default_rng(0).normal(size=10_000)
    stop = min(len(y), start + size)
    assert Extremes(y).of(start, stop) == (y[start:stop].min(), y[start:stop].max())


def test_a_band_takes_two_points_a_column_but_a_spike_in_it_stays_one_column_wide():
    y = np.tile([0.5, 0, 1, 0.5], 9)
    y[18] = 50
    source, reduced, _ = reduce_line(y, np.arange(0, 37, 4))
    assert np.bincount(source // 4).tolist() == [4, 2, 2, 4, 4, 4, 2, 2, 4]
    assert reduced[source // 4 == 4].tolist() == [0.5, 0, 50, 0.5]
