import os
import sys
import time

import pytest

from tests.support import wire
from tests.support.alerts import losses, nan_from, write_troubled


@pytest.fixture
def notifications(tmp_path, monkeypatch):
    """Returns the file to which a stand-in for notify-send adds its arguments."""
    program = tmp_path / "bin" / "notify-send"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$*\" >> '{tmp_path}/sent'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "sent"


def opened_panel(app, folder, count):
    app.drop(folder)
    app.until(lambda: app.panel("alerts") and len(app.panel("alerts").watcher.report.alerts) == count)
    assert app.window.docks.front == "scalars"
    app.window.docks.bring_forward("alerts")
    app.settle()
    return app.panel("alerts")


def test_an_alert_leads_to_its_place_even_in_a_run_that_is_filtered_out(app, tmp_path):
    panel = opened_panel(app, write_troubled(tmp_path / "logs"), 2)
    assert [panel.model.index(1, column).data() for column in range(5)] == ["Spike", "spiked", "loss", "200", "9"]
    app.panel("runs").filter.setText("healthy")
    panel.table.selectRow(1)
    app.keys("Return")
    assert (app.window.docks.front, app.grid.maximised, app.workbench.linked.step) == ("scalars", "loss", 200)
    assert "spiked" in [shown.run.name for shown in app.workbench.selection.shown]


def test_the_tab_appears_only_when_there_is_something_to_say(app, tmp_path):
    path = wire.write(tmp_path / "logs" / "old", losses(steps=range(100)))
    app.drop(tmp_path / "logs")
    app.until(lambda: app.panel("alerts") and app.panel("alerts").watcher.report.statuses)
    dock = app.panel("alerts").parentWidget()
    assert dock.isHidden()
    wire.append(path, losses(nan_from(100, 110), range(100, 110)))
    app.until(lambda: dock.windowTitle() == "Alerts (1 new)")
    assert not dock.isHidden() and app.window.docks.front == "scalars"
    app.window.docks.bring_forward("alerts")
    app.until(lambda: dock.windowTitle() == "Alerts")


def test_a_condition_is_checked_added_and_undone(app, tmp_path):
    panel = opened_panel(app, write_troubled(tmp_path / "logs"), 2)
    box = panel.editor.box
    box.setFocus()
    box.setText("loss > > 8")
    app.keys("Return")
    assert panel.editor.mistake.isVisible() and box.selectionStart() == 7
    box.setText("loss > 8")
    app.keys("Return")
    app.until(lambda: len(panel.model.rows) == 3)
    assert not any(alert.is_new for alert in panel.model.rows) and not panel.editor.mistake.isVisible()
    panel.table.setFocus()
    app.keys("Ctrl+Z")
    app.until(lambda: len(panel.model.rows) == 2)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs notify-send to be used")
def test_only_what_is_new_is_sent_to_the_desktop(app, tmp_path, notifications):
    start = time.time() - 300
    path = wire.write(tmp_path / "logs" / "<b>", losses({200: 9}, range(300), since=start))
    panel = opened_panel(app, tmp_path / "logs", 1)
    model = app.panel("runs").model
    cells = {column.title: model.index(0, at).data() for at, column in enumerate(model.columns)}
    assert (cells["Status"], cells["Steps/s"], cells["Last point"][-6:]) == ("running", "1", " s ago")
    wire.append(path, losses(nan_from(300), range(300, 303), since=start + 300))
    app.until(lambda: notifications.exists() and notifications.read_text())
    expected = "--app-name=tbdesk -- tbdesk: 1 new alert &lt;b&gt;: loss became NaN at step 300.\n"
    assert notifications.read_text() == expected
    assert panel.model.index(0, 0).data() == "NaN or infinity (new)"
