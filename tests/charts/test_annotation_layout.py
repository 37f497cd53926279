import numpy as np
import pytest

from tbdesk.charts.annotation_layout import AnnotationLine, TextBlock, place_labels
from tbdesk.charts.clipping import Box
from tbdesk.charts.free_space import encloses, rough_ink
from tbdesk.charts.shapes import Polyline
from tbdesk.model.pausing import finish

PLOT = Box(0, 0, 400, 300)


def label_of(ends, x, y):
    ink = rough_ink([Polyline(x, y, np.ones(len(x), bool), 0, faint=False)], PLOT)
    (label,) = finish(
        place_labels([AnnotationLine(ends, "goal")], PLOT, ink, lambda text, _: TextBlock([text], 40, 14))
    )
    assert encloses(PLOT, label.box)
    return label


@pytest.mark.parametrize("points", [30, 400])
def test_a_label_moves_away_from_noise_along_its_line(points):
    label = label_of(Box(0, 150, 400, 150), np.linspace(0, 400, points), 150 + 40 * (-1.0) ** np.arange(points))
    assert label.box.bottom <= 110 or label.box.top >= 190
    assert label.leader.top == 150 and label.leader.bottom in (label.box.top, label.box.bottom)


def test_a_label_stays_beside_its_line_if_there_is_room():
    label = label_of(Box(200, 0, 200, 300), np.linspace(0, 400, 50), np.linspace(0, 300, 50))
    assert label.leader is None and 0 < label.box.left - 200 < 5
