import numpy as np
import pytest

from tbdesk.charts.envelopes import lighten_bands, noisy_layer, smoothing_captions
from tbdesk.charts.lines import Points
from tbdesk.charts.scale import Scale, make_frame
from tbdesk.charts.shapes import Area, Polyline
from tbdesk.series.smoothing import smoothed

X = np.arange(100_000.0)
NOISE = np.random.default_rng(0).uniform(20, 60, len(X))
NOISE[70_001] = 99


def layer_of(smoothing, *parts, logs=(False, False)):
    points = Points(X, NOISE, None, np.zeros(len(X), np.int64), all_finite=True)
    return noisy_layer(("a", "a", 0), [points.at(part) for part in parts or [slice(None)]], smoothing, logs)


def drawn(layer, low=0, high=X[-1], log=False):
    """Returns the bands and the lines. A value is drawn at the pixel of the same number, unless `log` is set."""
    frame = make_frame(Scale(low, high, log, 0, 400), Scale(1, 100, log, 1, 100), 1, False)
    bands = [shape for shape in layer.background(frame) if isinstance(shape, Area)]
    return bands, [shape for shape in layer.shapes(frame) if isinstance(shape, Polyline)]


def test_dense_readings_are_their_means_inside_their_extremes():
    (band,), (line,) = drawn(layer_of(None))
    bins = NOISE.reshape(100, -1)
    assert line.y == pytest.approx(bins.mean(axis=1))
    assert band.lower[1:-1] == pytest.approx(bins.min(axis=1)) and band.upper[1:-1] == pytest.approx(bins.max(axis=1))
    assert band.x[band.upper.argmax()] == pytest.approx(280, abs=4) and band.upper.max() == pytest.approx(99)


def test_zooming_in_and_hovering_give_the_readings():
    layer = layer_of(None)
    drawn(layer)
    assert layer.nearest(70_001, 0)[1:3] == (99, pytest.approx(40, abs=1))
    bands, (line,) = drawn(layer, 500, 600)
    assert not bands and line.y[(line.x >= 0) & (line.x <= 400)][-101:] == pytest.approx(NOISE[500:601])
    assert layer.nearest(550, 0)[1:3] == (NOISE[550], None)


def test_a_weight_is_the_moving_average_and_zero_is_none():
    (band,), (line,) = drawn(layer_of(0.99))
    assert (line.y.max(), band.upper.max()) == pytest.approx((smoothed(NOISE, 0.99).max(), 99))
    bands, (line,) = drawn(layer_of(0))
    assert not bands and line.y.max() == pytest.approx(99)
    assert not smoothing_captions(0, [layer_of(0)]) and not smoothing_captions(None, [layer_of(None, slice(50))])


def test_nothing_is_drawn_across_a_gap():
    bands, lines = drawn(layer_of(None, slice(25_000), slice(75_000, None)))
    assert [(round(band.x[0]), round(band.x[-1])) for band in bands] == [(0, 100), (300, 400)] and len(lines) == 2


def test_log_axes_and_many_bands():
    layers = [layer_of(None, logs=(True, True)) for _ in range(10)]
    lighten_bands(layers)
    (band,), (line,) = drawn(layers[0], 1, log=True)
    assert band.strength == 0.25 and np.isfinite([band.x, band.lower, band.upper]).all() and np.isfinite(line.y).all()
