"""The window with so many runs that they are listed on another thread."""

import pytest

from tbdesk.model.metrics import Metric
from tbdesk.ui.runs_task import MAX_RUNS_ON_GUI_THREAD
from tests.support import wire

COUNT = MAX_RUNS_ON_GUI_THREAD + 20


@pytest.fixture
def runs(app, tmp_path):
    """Run n ends at the value n, and is the nth to end."""
    for number in range(COUNT):
        folder = tmp_path / "logs" / f"c{number // 4}_seed{number % 4}"
        wire.write(folder, wire.scalar(0, 0) + wire.scalar(1, number, time=wire.START + number))
        (folder / "params.json").write_text(f'{{"lr": {number // 4}}}')
    app.drop(tmp_path / "logs")
    app.until(lambda: app.panel("hyperparameters") and app.grid.charts)
    return app.panel("runs")


def test_the_table_and_the_charts_follow_the_choices_and_the_data(app, runs, tmp_path):
    def names():
        return [run.name for run in runs.model.rows]

    def lines():
        return [layer.label for layer in app.grid.charts["loss"].figure.layers]

    assert (runs.count.text(), len(lines())) == (f"50 of {COUNT} shown", 50)
    runs.menus.change(metrics=(Metric("loss"),), sort="last(loss)", descending=True)
    for text in ("l", "lr < 9", "lr < 1"):  # Each comes before the one before is applied.
        runs.filter.setText(text)
    app.settle()
    assert names() == lines() == ["c0_seed3", "c0_seed2", "c0_seed1", "c0_seed0"]

    wire.append(next((tmp_path / "logs/c0_seed0").glob("events*")), wire.scalar(2, 999))
    app.until(lambda: names()[0] == "c0_seed0")
    assert lines() == names()

    runs.reveal(str(tmp_path / "logs/c20_seed1"))
    app.settle()
    assert (runs.filter.text(), names()[runs.table.currentIndex().row()]) == ("", "c20_seed1")
    app.workbench.views.go(-1)
    app.settle()
    assert (runs.filter.text(), len(names())) == ("lr < 1", 4)

    runs.filter.clear()
    runs.suggestions.seeds.click()
    app.settle()
    assert (runs.groups.text(), len(lines())) == (f"{COUNT // 4} groups", COUNT // 4)
    app.window.docks.bring_forward("hyperparameters")
    app.until(lambda: len(app.panel("hyperparameters").sweep.trials) == COUNT)
    app.window.close_sources()
    app.until(lambda: not app.workbench.snapshot.sources)
    assert not names() and not app.workbench.selection.is_deferred
