"""Choosers that keep the values of their entries."""

import pytest
from PySide6.QtWidgets import QComboBox

from tests.support import touring
from tests.support.places import DATA


@pytest.mark.slow
def test_any_entry_can_be_chosen_after_the_logs_are_closed(app):
    panels = {}
    for source in ("jobs/unfinished", "before-after", "minddata/even", "tfdbg/full_tensor"):
        touring.load(app.window, DATA / source)
    for dock in app.window.docks.available:
        if not dock.kind.at_side:
            app.window.docks.bring_forward(dock.kind.name)
            app.settle()
            panels[dock.kind.name] = dock.panel
    app.window.close_sources()
    app.until(lambda: not app.workbench.snapshot.sources)
    boxes = [box for panel in panels.values() for box in panel.findChildren(QComboBox) if box.count()]
    assert {"jobs", "throughput", "trace", "comparison", "pipeline", "debugger"} <= panels.keys() and boxes
    for box in boxes:
        box.activated.emit(box.count() - 1)  # An error in a slot fails the test.
        app.settle()
