"""The Meshes panel, and its pictures."""

import json

import numpy as np
import pytest
import trimesh
from PIL import Image
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tbdesk import cli
from tbdesk.features.meshes.rendering.picture import MeshLook
from tbdesk.model.pausing import finish
from tbdesk.ui.panels.panel import PanelAction
from tests.support.meshes import log_meshes, torus
from tests.support.mouse import Mouse
from tests.support.window import LEFT, PLAIN

VERTICES, FACES = torus(8, 6)


def coloured(path):
    return (np.ptp(np.asarray(Image.open(path).convert("RGB")), axis=2) > 40).sum()


def test_runs_share_a_camera_follow_the_cursor_and_are_saved(start, tmp_path):
    batch = np.stack([VERTICES, VERTICES / 2])
    steps = [{"vertices": batch, "faces": FACES + 1 - step, "global_step": step} for step in (0, 1)]
    log_meshes(tmp_path / "logs/a", *steps, {"tag": "other", "vertices": VERTICES})
    log_meshes(tmp_path / "logs/b", {"vertices": 3 * VERTICES, "faces": FACES})
    app = start((1100, 800))
    app.drop(tmp_path / "logs")
    app.until(lambda: app.panel("meshes") and app.panel("meshes").is_in_view)
    panel = app.panel("meshes")
    a, b, other = (panel.grid.charts[key] for key in ("m · a", "m · b", "other · a"))
    assert a.projection.scale == b.projection.scale < other.projection.scale / 2

    Mouse(app, a).drag(QPoint(150, 130), QPoint(200, 130))
    app.keys("+")
    assert a.view == b.view and (a.view.camera.azimuth, a.view.is_zoomed, other.view.camera) == (10, True, None)
    assert app.workbench.views.view.panels["meshes"].charts == {"m": a.view}

    for command in ("Show the Edges of Faces", "Y Points Down"):
        app.run_from_palette(command)
        app.window.activateWindow()  # Without a window manager, nothing gives the focus back.
        app.settle()
    assert (panel.context.options.get().edges, panel.context.options.get().up) == (True, "minus-y")

    assert not app.workbench.snapshot.problems
    app.workbench.linked.set_step(0)
    assert [panel.sample.itemText(index) for index in range(panel.sample.count())] == ["Sample 1", "Sample 2"]
    panel.sample.activated.emit(1)
    app.until(lambda: a.figure.subtitle == "Step 0 · sample 2 of 2 · 48 vertices · 90 faces")
    assert a.figure.notes == ("Faces that point outside the 48 vertices are left out (6 of 96).",)
    (problem,) = app.workbench.snapshot.problems
    assert "'m' at step 0" in problem.message and app.window.status.problems.isVisible()

    app.answer_file_dialog(tmp_path / "a.ply")
    a.menu_requested.emit(a.mapToGlobal(QPoint(50, 50)))
    app.choose(QApplication.activePopupWidget(), "Save Mesh as PLY")
    app.until((tmp_path / "a.ply").exists)
    assert np.array_equal(trimesh.load(tmp_path / "a.ply", process=False).vertices, VERTICES / 2)
    for action, name in ((PanelAction.SAVE, "a.png"), (PanelAction.SAVE_DATA, "a.csv")):
        app.answer_file_dialog(tmp_path / name)
        panel.panel_actions()[action]()
        app.until((tmp_path / name).exists)
    assert coloured(tmp_path / "a.png") > 5000
    assert (tmp_path / "a.csv").read_text().startswith("run,tag,step,sample,x,y,z\na,m,0,1,1.35,")

    app.window.close_sources()
    app.until(lambda: not app.workbench.snapshot.sources)
    assert not app.workbench.snapshot.problems


def test_a_large_mesh_is_thinned_only_while_it_is_dragged(start, tmp_path):
    vertices, faces = torus(150, 80)
    app = start((800, 500))
    app.drop(log_meshes(tmp_path / "run", {"vertices": vertices, "faces": faces}))
    app.until(lambda: app.panel("meshes") and app.panel("meshes").grid.charts)
    (chart,) = app.panel("meshes").grid.charts.values()
    mouse = Mouse(app, chart)

    def drawn():
        """Asks for the picture as the chart has just done."""
        look = MeshLook((76, 156, 201))
        picture, message = finish(chart.figure.scene.draw(chart.projection, look, 1.0))
        return picture.drawn, message

    mouse.move(QPoint(150, 130))
    QTest.mousePress(mouse.handle, LEFT, PLAIN, mouse.in_window(QPoint(150, 130)))
    mouse.move(QPoint(190, 130))
    count, message = drawn()
    assert count < 24_000 and message == f"Showing only {count:,} faces while you drag"
    QTest.mouseRelease(mouse.handle, LEFT, PLAIN, mouse.in_window(QPoint(190, 130)))
    app.settle()
    assert drawn() == (24_000, "")


@pytest.mark.usefixtures("qapp")
def test_plot_takes_the_view_from_flags_or_a_workspace(tmp_path):
    def plot(path, *flags):
        assert cli.run(["plot", str(path), "--dpi", "48", "-o", str(tmp_path / "a.png"), *flags]) == 0
        return (tmp_path / "a.png").read_bytes(), coloured(tmp_path / "a.png")

    logs = log_meshes(tmp_path / "run", {"vertices": np.stack([VERTICES[:, ::-1], VERTICES]), "faces": FACES})
    view = {
        "meshes": {"sample": 1, "up": "z", "edges": True},
        "panels": {"meshes": {"charts": {"m": {"camera": {"azimuth": 0, "elevation": 90}}}}},
    }
    (tmp_path / "w.tbdesk").write_text(json.dumps({"version": 1, "sources": ["run"], "view": view, "front": "meshes"}))
    flags = "--panel", "meshes", "--sample", "2", "--up", "z", "--edges", "--azimuth", "0", "--elevation"
    from_above = plot(logs, *flags, "90")
    assert from_above == plot(tmp_path / "w.tbdesk")
    assert from_above[1] > 2 * plot(logs, *flags, "0")[1] > 0
