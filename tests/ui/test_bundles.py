"""A chart that repaints only some bundles of its lines, against one that is painted from scratch."""

import random

import numpy as np
import pytest
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QImage, QPainter

from tbdesk.charts.figure import Axis, Figure
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.model.pausing import finish
from tbdesk.ui.charts.bundles import LayerBundles
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.plot import paint_plot
from tbdesk.ui.theme import DARK, LIGHT
from tbdesk.workspace.charts import ChartView, Limits

MAX_ROUNDING = 6  # Of 255. Leaving out a single line changes some pixel by much more.


class CountingLayer(LineLayer):
    paints = 0

    def shapes(self, frame):
        CountingLayer.paints += 1
        return super().shapes(frame)


def layer(number, seed=0):
    """Some have a NaN, and so a mark."""
    values = np.random.default_rng([number, seed]).random(30)
    if number % 40 == 0:
        values[9] = np.nan
    steps = np.arange(30)
    return CountingLayer(f"run{number}", "", number, [Points(steps, values, values / 2, steps, number % 40 > 0)])


def picture(layers, bundles, view, style):
    image = QImage(QSize(300, 200) * style.density, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(style.density)
    image.fill(style.theme.card)
    figure = Figure("", Axis(""), Axis("", extent=(0, 1)), tuple(layers), reuses_layers=True)
    with QPainter(image) as painter:
        finish(paint_plot(painter, QRectF(10, 20, 280, 170), figure, view, style, bundles=bundles))
    return np.array(image.constBits(), int)


@pytest.mark.parametrize(("seed", "density"), [(0, 1), (1, 1), (2, 2), (3, 1.5)])
def test_any_changes_give_the_picture_of_a_fresh_chart(application, seed, density):
    rng, bundles = random.Random(seed), LayerBundles()
    layers, hidden = [layer(number) for number in range(120)], set()
    view, style = ChartView(), PaintStyle(LIGHT, PaintTarget.SCREEN, density)
    picture(layers, bundles, view, style)
    for turn, change in enumerate(rng.sample(["tick", "tick", "grow", "grow", "sort", "zoom", "theme"], 7)):
        if change == "tick":
            hidden ^= {one.key for one in rng.sample(layers, 3)}
        elif change == "grow":
            index = rng.randrange(len(layers))
            layers[index] = layer(layers[index].slot, turn + 1)
        elif change == "sort":
            rng.shuffle(layers)
        elif change == "zoom":
            view = ChartView(Limits(5, 20))
        else:
            style = style._replace(theme=DARK)
        shown = [one for one in layers if one.key not in hidden]
        difference = abs(picture(shown, bundles, view, style) - picture(shown, None, view, style))
        assert difference.max() <= MAX_ROUNDING, change


def test_leaving_out_a_line_repaints_only_its_bundle(application):
    layers, bundles = [layer(number) for number in range(240)], LayerBundles()
    setting = ChartView(), PaintStyle(LIGHT, PaintTarget.SCREEN, 1)
    before = picture(layers, bundles, *setting)
    CountingLayer.paints = 0
    assert abs(picture(layers[:-1], bundles, *setting) - before).max() > 5 * MAX_ROUNDING
    assert CountingLayer.paints == 9
    assert (picture(layers, bundles, *setting) == before).all()
