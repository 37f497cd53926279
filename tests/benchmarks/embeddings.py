"""Measures embeddings, and prints the results as JSON: `embeddings pca|window FOLDER [POINTS DIMENSIONS]`."""

import json
import os
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from tbdesk.features.embeddings.analysis.pca import principal_components
from tbdesk.model.pausing import finish
from tests.support import wire
from tests.support.embeddings import CLASSES, as_tsv, clusters


def seconds(work):
    begun = time.perf_counter()
    work()
    return time.perf_counter() - begun


def pca(folder, points, dimensions):
    from sklearn.decomposition import PCA

    vectors, peer = clusters(points, dimensions, spread=6)[0], PCA(3)
    ours, theirs = [], []
    for _ in range(5):
        ours.append(seconds(lambda: finish(principal_components(vectors, 3))))
        theirs.append(seconds(lambda: peer.fit_transform(vectors)))
    found = finish(principal_components(vectors, 3))
    np.testing.assert_allclose(found.variance_ratios, peer.explained_variance_ratio_, rtol=1e-3)
    return statistics.median(ours), statistics.median(theirs)


def write_logs(folder, points, dimensions):
    """An embedding, and a noisy curve with as many points."""
    vectors, classes = clusters(points, dimensions, spread=6)
    wire.write(folder, b"".join(wire.scalar(step, value) for step, value in enumerate(vectors[:, 0].tolist())))
    np.save(folder / "embeddings.npy", vectors)
    rows = [(f"word{number}", CLASSES[kind]) for number, kind in enumerate(classes)]
    (folder / "labels.tsv").write_text(as_tsv([("word", "class"), *rows]))


def window(folder, points, dimensions):
    """Each chart fills its panel, and shows all of its points in every frame. All times are in milliseconds."""
    from tbdesk.app.application import start
    from tbdesk.features.embeddings.options import ProjectionSettings
    from tbdesk.workspace.charts import Camera, ChartView, Limits
    from tests.benchmarks.interaction import PaintCounter, Scenarios, wait

    write_logs(folder, points, dimensions)
    os.environ["XDG_CONFIG_HOME"] = tempfile.mkdtemp()
    application, paints = start(), PaintCounter()
    scenarios = Scenarios(str(folder))
    scenarios.load()

    def frame(panel, view):
        (chart,) = panel.grid.charts.values()
        chart.viewport().installEventFilter(paints)
        begun, painted = time.perf_counter(), paints.count
        panel.group.set_view(chart.key, view)
        application.processEvents()
        while not panel.group.scheduler.idle:
            application.processEvents()
        application.processEvents()
        assert paints.count > painted
        return 1000 * (time.perf_counter() - begun)

    def frames(panel, views):
        wait(0.5)
        return statistics.median(frame(panel, view) for view in views * 3)

    def embeddings():
        return scenarios.window.docks.panel("embeddings")

    def is_drawn():
        computer = embeddings().computer
        return embeddings().scene and computer.projecting.idle and computer.styling.idle

    scenarios.scalars.grid.maximise(scenarios.scalars.grid.keys[0])
    results = {"scalars": frames(scenarios.scalars, [ChartView(Limits(-n, points + n)) for n in range(1, 21)])}
    show_panel = scenarios.scalars.context.show_panel
    stalls = {"opening": scenarios.measure([partial(show_panel, "embeddings")], is_drawn)}
    change = embeddings().context.options.change
    span = 2.2 * embeddings().scene.bounds.radius
    results["2D"] = frames(embeddings(), [ChartView(camera=Camera(0, 0, (0, 0, 0), span + n / 100)) for n in range(20)])
    stalls["3D"] = scenarios.measure([partial(change, projection=ProjectionSettings(dimensions=3))], is_drawn)
    results["3D"] = frames(embeddings(), [ChartView(camera=Camera(azimuth=5 * n)) for n in range(20)])
    stalls["searching"] = scenarios.measure([partial(change, search=text) for text in ("w", "word1", "")], is_drawn)
    stalls["neighbours"] = scenarios.measure([partial(change, point=point) for point in range(3)], is_drawn)
    return results, stalls


if __name__ == "__main__":
    size = map(int, sys.argv[3:] or (100_000, 768))
    print(json.dumps({"pca": pca, "window": window}[sys.argv[1]](Path(sys.argv[2]), *size)), flush=True)
    os._exit(0)
