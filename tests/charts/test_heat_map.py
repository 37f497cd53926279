import numpy as np

from tbdesk.charts.heat_map import HeatMapLayer
from tbdesk.charts.scale import Scale, make_frame


def drawn(values, width, height, x_range=None):
    layer = HeatMapLayer([str(row) for row in range(len(values))], values, lambda row, column: [])
    x, y = Scale(*(x_range or layer.x_range), False, 0, width), Scale(0.5, len(values) + 0.5, False, 0, height)
    (raster,) = layer.shapes(make_frame(x, y, 1, False))
    return layer, raster.cells


def test_a_cell_has_the_colour_of_its_band_and_nan_has_none():
    layer, cells = drawn(np.array([[-1, 0.7], [np.nan, 2.5]]), 40, 40)
    assert [label for label, _ in layer.swatches] == ["< 0.5", "0.5–1", "1–1.5", "1.5–2", "2–2.5"]
    assert cells[10::20, 10::20].tolist() == [[1, 2], [0, 5]]


def test_one_high_cell_among_many_stays_visible_until_it_is_out_of_view():
    values = np.zeros((300, 5000))
    values[123, 4321] = 7
    assert np.argwhere(drawn(values, 50, 30)[1] > 1).tolist() == [[12, 43]]
    assert drawn(values, 50, 30, (-100, 4000))[1].max() == 1
