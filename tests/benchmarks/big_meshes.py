"""Works the Meshes panel and prints what that cost, as JSON: `big_meshes DIR TAG`."""

import json
import os
import statistics
import sys
import tempfile
import time
from functools import partial

from pyqtgraph import arrayToQPath
from PySide6.QtGui import QImage, QPainter

from tbdesk.app.application import start
from tests.benchmarks.interaction import Scenarios, megabytes


def pyqtgraph_milliseconds(chart, vertices):
    """One frame of the least that pyqtgraph can show of a mesh without OpenGL: a hairline through its vertices."""
    image = QImage(chart.size(), QImage.Format.Format_RGB32)
    begun = time.perf_counter()
    x, y, _ = chart.projection.to_pixels(vertices)
    with QPainter(image) as painter:
        painter.drawPath(arrayToQPath(x, y))
    return 1000 * (time.perf_counter() - begun)


def measured(path, tag):
    scenarios = Scenarios(path)

    def is_drawn():
        return scenarios.is_showing("meshes") and scenarios.window.docks.panel("meshes").is_up_to_date()

    stalls = {"opening": scenarios.measure([partial(scenarios.window.open, [f"{path}/{tag}"])], is_drawn)}
    panel = scenarios.window.docks.panel("meshes")
    (chart,) = panel.grid.charts.values()
    panel.group.is_panning = True
    stalls["dragging"] = scenarios.measure([partial(chart.turn, 3, 1)] * 40, is_drawn)
    panel.group.is_panning = False
    stalls["drawing it whole"] = scenarios.measure([partial(chart.turn, 15, 0)] * 3, is_drawn)
    stalls["zooming"] = scenarios.measure([partial(chart.zoom, 2)] * 3, is_drawn)
    chart.fit()
    stalls["changing the step"] = scenarios.measure(
        (partial(panel.context.linked.set_step, n) for n in (0, 1)), is_drawn
    )
    vertices = panel.loaded(chart.key).data.whole.vertices
    peer = statistics.median(pyqtgraph_milliseconds(chart, vertices) for _ in range(3))
    return {"stalls": stalls, "pyqtgraph": peer, "peak_mb": megabytes("VmHWM")}


if __name__ == "__main__":
    os.environ["XDG_CONFIG_HOME"] = tempfile.mkdtemp()
    application = start()
    print(json.dumps(measured(sys.argv[1], sys.argv[2])), flush=True)
    os._exit(0)
