import json
import threading
from types import SimpleNamespace

import pytest

from tbdesk.app import panel_finder
from tbdesk.feature_spec import Lazy
from tests.support.places import DATA


@pytest.fixture
def launched(start, monkeypatch):
    """A window of a new process, and the main panels that it had at each change."""
    monkeypatch.setattr(Lazy, "is_imported", False)
    app, stages = start(), []

    def note():
        names = [dock.kind.name for dock in app.window.docks.available if not dock.kind.at_side]
        stages.append((app.workbench.panel_finder.others_wait, names))

    app.window.docks.rearranged.connect(note)
    return app, stages


def test_scalars_come_before_the_other_panels(launched, monkeypatch):
    app, stages = launched
    has_waited = threading.Event()
    monkeypatch.setattr(panel_finder, "time", SimpleNamespace(sleep=lambda seconds: has_waited.wait(60)))
    app.window.open([str(DATA / "torch_all")])
    app.qtbot.waitUntil(lambda: bool(app.panel("scalars")) and not app.workbench.snapshot.loading, timeout=30_000)
    assert stages[-1] == (True, ["scalars"])
    has_waited.set()
    app.until(lambda: app.panel("images") and app.panel("graphs"))
    assert app.window.docks.front == "scalars"


def test_runs_without_scalars_still_get_their_panel(launched):
    app, _ = launched
    app.drop(DATA / "meshes/torch")
    assert app.window.docks.front == "meshes"


def test_nothing_waits_when_a_workspace_has_another_panel_in_front(launched, tmp_path):
    app, stages = launched
    path = tmp_path / "view.tbdesk"
    path.write_text(json.dumps({"version": 1, "sources": [str(DATA / "torch_all")], "front": "images"}))
    app.window.open([str(path)])
    app.until(lambda: app.panel("images"))
    assert app.window.docks.front == "images" and not any(waits for waits, _ in stages)
