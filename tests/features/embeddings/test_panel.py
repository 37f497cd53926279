"""The Embeddings panel, in the window and from `tbdesk plot`."""

import csv
import itertools
import json
import shutil
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF
from PySide6.QtTest import QTest

from tbdesk import cli
from tbdesk.features.embeddings.options import ProjectionMethod
from tbdesk.features.embeddings.ui.labels import LabelPlacer
from tests.support.embeddings import write_with_tensorboardx
from tests.support.mouse import Mouse
from tests.support.window import LEFT, PLAIN


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return write_with_tensorboardx(tmp_path_factory.mktemp("embeddings") / "run", 60)


def plot(application, path, output, *flags):
    return cli.run(["plot", str(path), "-o", str(output), "--dpi", "60", *flags])


def test_labels_do_not_overlap(application):
    area = QRectF(0, 0, 400, 200)
    placer = LabelPlacer(area, QFontMetricsF(QFont()))
    for number, (x, y) in enumerate(np.random.default_rng(0).uniform(0, (400, 200), (300, 2)).tolist()):
        placer.add("w" * (1 + number % 9), x, y, 4, tries_all_sides=number % 2)
    boxes = [box for box, _ in placer.placed]
    assert len(boxes) > 20 and all(map(area.contains, boxes))
    assert not any(a.intersects(b) for a, b in itertools.combinations(boxes, 2))


@pytest.mark.parametrize(
    ("flags", "texts"),
    [
        (
            "--panel embeddings --step 150",
            ["Step 100 · 60 points of 16 dimensions · PCA", "PC 2 (", ">horse<"],
        ),
        ("--dimensions 3 --colour-by WEIGHT --no-sprites", ["PC 3 (", ">weight<", ">5.9"]),
        ("--find-points class:^d", ["Highlighted: 10 matches", ">dog "]),
        ("--neighbours-of 7 --distance euclidean", ["20 nearest neighbours of dog 7"]),
    ],
)
def test_plot(application, logs, tmp_path, flags, texts):
    assert plot(application, logs, tmp_path / "a.svg", "--strict", *flags.split()) == 0
    assert [text for text in texts if text not in (tmp_path / "a.svg").read_text()] == []


def test_plot_draws_sprites_and_says_what_is_wrong(application, logs, tmp_path, capsys):
    def red_pixels():
        return np.all(np.asarray(Image.open(tmp_path / "a.png").convert("RGB")) == (255, 0, 0), axis=2).sum()

    assert plot(application, logs, tmp_path / "a.png") == 0 and red_pixels() > 300
    assert plot(application, logs, tmp_path / "a.png", "--colour-by", "size") == 1
    assert "its columns are: name, class, weight" in capsys.readouterr().err
    sheet = shutil.copytree(logs, tmp_path / "cut") / "00200/features/sprite.png"
    sheet.write_bytes(sheet.read_bytes()[:60])
    assert plot(application, tmp_path / "cut", tmp_path / "a.png", "--strict") == 1 and red_pixels() == 0
    assert "sprite.png: is damaged, so no sprites are shown" in capsys.readouterr().err


def test_exploring_in_the_window(app, logs, tmp_path, monkeypatch):
    app.drop(logs)
    app.until(lambda: app.panel("embeddings") and app.panel("embeddings").scene)
    panel = app.panel("embeddings")
    chart, points = panel.grid.charts["features"], panel.points
    mouse = Mouse(app, chart.viewport())

    def place_of(point):
        x, y, _ = chart.projection.to_pixels(panel.scene.cloud.source.projection.layout.coordinates[[point]])[:, 0]
        return QPoint(round(x), round(y))

    mouse.move(place_of(4))
    assert panel.grid.readout.table[:3] == [["frog 4", ""], ["name", "frog 4"], ["class", "frog"]]
    QTest.mouseClick(mouse.handle, LEFT, PLAIN, mouse.in_window(place_of(4)))
    app.until(lambda: panel.scene.cloud.focus == 4)
    assert [point % 6 for point in points.model.rows[:10]] == [4] * 10
    assert points.table.isColumnHidden(1)  # Each neighbour has a label of its own.

    frogs = [place_of(point) for point in range(4, 60, 6)]
    left, top = min(one.x() for one in frogs) - 6, min(one.y() for one in frogs) - 6
    right, bottom = max(one.x() for one in frogs) + 6, max(one.y() for one in frogs) + 6
    control = Qt.KeyboardModifier.ControlModifier
    mouse.move(QPoint(left, top))
    QTest.mousePress(mouse.handle, LEFT, control, mouse.in_window(QPoint(left, top)))
    panel.lasso.click()  # Moves in a test carry no modifiers.
    for corner in ((right, top), (right, bottom), (left, bottom)):
        mouse.move(QPoint(*corner))
    QTest.mouseRelease(mouse.handle, LEFT, control, mouse.in_window(QPoint(left, bottom)))
    app.until(lambda: points.heading.text() == "10 points in the lasso")
    app.answer_file_dialog(tmp_path / "points.csv")
    app.keys("Ctrl+E")
    app.until((tmp_path / "points.csv").exists)
    assert [row["class"] for row in csv.DictReader((tmp_path / "points.csv").read_text().splitlines())] == ["frog"] * 10

    app.workbench.linked.set_step(0)
    app.until(lambda: chart.figure.subtitle.startswith("Step 0 "))
    assert points.model.rows == list(range(4, 60, 6))

    app.keys("Ctrl+F")
    QTest.keyClicks(points.search, "cat 6")
    app.until(lambda: points.model.rows == [6])
    app.keys("Return", "Return")
    app.until(lambda: panel.scene.cloud.focus == 6)

    monkeypatch.setitem(sys.modules, "openTSNE", None)
    panel.method.activated.emit(3)
    app.until(lambda: chart.figure.notes)
    assert "pip install openTSNE" in chart.figure.notes[0] and len(panel.scene.cloud.places) == 3

    app.answer_file_dialog(tmp_path / "w.tbdesk")
    app.window.workspaces.save_as()
    app.until((tmp_path / "w.tbdesk").exists)
    stored = json.loads((tmp_path / "w.tbdesk").read_text())["view"]["embeddings"]
    assert (stored["search"], stored["point"], stored["projection"]["dimensions"]) == ("cat 6", 6, 3)
    assert plot(None, tmp_path / "w.tbdesk", tmp_path / "w.svg", "--projection", "pca") == 0
    assert all(text in (tmp_path / "w.svg").read_text() for text in ("Step 0 ", "neighbours of cat 6", "PC 3"))


@pytest.mark.slow
def test_the_pca_is_shown_until_tsne_is_done(app, logs):
    pytest.importorskip("openTSNE", reason="needs the extra `tsne`; run `make test-all`")
    app.drop(logs)
    app.until(lambda: app.panel("embeddings") and app.panel("embeddings").scene)
    panel, methods = app.panel("embeddings"), []
    panel.computer.forget()  # As when a workspace that asks for t-SNE is opened.
    panel.computer.ready.connect(lambda name, scene: methods.append(scene.cloud.source.projection.settings.method))
    panel.method.activated.emit(2)
    app.until(lambda: ProjectionMethod.TSNE in methods)
    assert methods[0] is ProjectionMethod.PCA


def test_the_chooser_forgets_the_embeddings_of_closed_logs(app, logs):
    app.drop(logs)
    app.until(lambda: app.panel("embeddings"))
    app.window.docks.bring_forward("embeddings")
    panel = app.panel("embeddings")
    app.until(lambda: panel.scene)
    assert panel.embedding.count()
    app.window.close_sources()
    app.until(lambda: not app.workbench.snapshot.sources)
    app.settle()
    assert panel.embedding.count() == 0
