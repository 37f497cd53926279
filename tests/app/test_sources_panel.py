import pytest
from PySide6.QtCore import QPoint

from tests.support.places import DATA
from tests.support.random_user import ALL_KINDS


def click(app, row):
    table = app.panel("sources").table
    table.scrollTo(table.model().index(row, 0))
    app.click(table.viewport(), QPoint(30, table.rowViewportPosition(row) + 9))


def test_every_summary_line_leads_to_its_panel(app):
    app.drop(*(DATA / name for name in ALL_KINDS.split()))
    reached = set()
    for row, (_, line, _) in enumerate(app.panel("sources").model.rows):
        if line and "not shown" not in line.label and line.label not in ("Runs", "Waiting for an answer"):
            click(app, row)
            assert app.window.docks.front == line.panel, line
            reached.add(line.panel)
    main = {dock.kind.name for dock in app.window.docks.available if not dock.kind.at_side}
    assert main - reached <= {
        "hyperparameters",
        "results",
        "layers",
        "pipeline",
        "log",
        "alerts",
        "problems",
        "comparison",
    }


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("debugger", "tfdbg/eager_nan", "tfdbg/full_tensor"),
        ("device-queue", "minddata/even", "minddata/slow-source"),
        ("trace", "traces/recorded", "traces/jax"),
    ],
)
def test_a_summary_line_leads_to_the_log_of_its_source(app, name, first, second):
    app.drop(DATA / first)
    app.until(lambda: app.panel(name).charts)
    app.drop(DATA / second)
    app.window.docks.bring_forward(name)
    chooser, table = app.panel(name).chooser, app.panel("sources").table
    app.until(lambda: chooser.currentIndex() > 0)
    click(app, 1)
    assert chooser.currentIndex() == 0 and table.hasFocus()
    app.keys("Down", "Down", "Return")
    assert chooser.currentIndex() > 0 and not table.hasFocus()
