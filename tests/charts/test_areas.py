import numpy as np
import pytest

from tbdesk.charts.areas import ShadingLayer, StackedAreaLayer
from tbdesk.charts.scale import Scale, make_frame


def frame(low, high):
    return make_frame(Scale(low, high, False, 0, 100), Scale(0, 10, False, 10, 0), 1, False)


def test_the_interval_before_each_marked_point_is_shaded():
    x = np.arange(11.0)
    (shading,) = ShadingLayer("Empty", x, np.isin(x, [3, 4, 9])).background(frame(0, 10))
    assert (shading.lefts.tolist(), shading.rights.tolist()) == ([20, 80], [40, 90])


def test_the_first_point_is_shaded_too():
    x = np.arange(1.0, 11)
    (shading,) = ShadingLayer("Empty", x, x == 1).background(frame(0, 10))
    assert (shading.lefts.tolist(), shading.rights.tolist()) == ([0], [10])


def test_a_rare_mark_still_shows_but_lightly():
    x = np.arange(100_000.0)
    (shading,) = ShadingLayer("Empty", x, x == 50_500).background(frame(0, 100_000))
    assert (shading.lefts.tolist(), shading.strengths.tolist()) == ([50], [0.25])


def test_bands_stack_and_hover_gives_the_unstacked_value():
    x = np.arange(100_000.0)
    lower = StackedAreaLayer("a", "a", 0, x, 4 * (x % 2), np.zeros(len(x)))
    upper = StackedAreaLayer("b", "b", 1, x, np.full(len(x), 3.0), lower.top)
    (area,) = upper.shapes(frame(0, 100_000))
    assert (10 - area.lower[:-1], 10 - area.upper[:-1]) == (pytest.approx(2, abs=0.01), pytest.approx(5, abs=0.01))
    assert (upper.nearest(7, 0).value, upper.nearest(7, 0).drawn) == (3, 5.5)
