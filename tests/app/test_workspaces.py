import json
import shutil

import pytest
from PySide6.QtWidgets import QMessageBox

from tbdesk.features.jobs.options import Colouring
from tbdesk.features.runs.ui.group_menu import group_by
from tbdesk.model.charts import ChartSpec
from tests.support import touring
from tests.support.commands import tbdesk
from tests.support.places import DATA


def messages(app):
    return [box.text() for box in app.window.findChildren(QMessageBox) if box.isVisible()]


def arrange(app, sweep):
    """Sets up a view that compares the best configuration with the baseline. Returns the state of its chart."""
    app.drop(sweep)
    app.until(lambda: app.panel("hyperparameters") and app.grid.charts)
    group_by(app.workbench, all_but_seed=True)
    app.workbench.select(
        lambda selection: selection.tick([run.key for run in selection.runs if "fast" in run.name], False)
    )
    app.workbench.select(
        lambda selection: selection.mark("group_aliases", [run.key for run in selection.runs[2:4]], "Ours")
    )
    app.workbench.select(lambda selection: selection.mark("colours", [selection.runs[0].key], "#aa0000"))
    panel = app.panel("scalars")
    panel.change(panel.view.with_chart(ChartSpec("Loss", ("train/loss", "val/loss"))))
    panel.controls.change(smoothing=0.25)
    app.grid.maximise("Loss")
    app.settle()
    chart = app.grid.charts["Loss"]
    app.drag(chart, app.at(chart, 2, 8), app.at(chart, 6, 8))
    return chart_state(app)


def chart_state(app):
    app.until(lambda: app.panel("scalars") and "Loss" in app.grid.charts)
    app.until(lambda: not app.workbench.snapshot.loading)
    chart = app.grid.charts["Loss"]
    layers = [(layer.label, layer.slot, layer.nearest(4, 0)) for layer in chart.figure.layers]
    assert len(layers) == 4 and chart.view.is_zoomed
    return layers, chart.frame.x[:2], app.grid.keys


def test_everything_is_as_it_was_at_the_next_start(start, sweep):
    app = start()
    before = arrange(app, sweep)
    app.window.docks.bring_forward("hyperparameters")
    app.window.docks.available[0].close()
    app.window.close()
    app = start()
    app.window.workspaces.reopen_last()
    app.until(lambda: app.window.active_panel() and app.window.active_panel() is app.panel("hyperparameters"))
    assert app.window.docks.available[0].isHidden() and not app.workbench.views.can_go(-1)
    app.window.docks.bring_forward("scalars")
    assert chart_state(app) == before


def test_each_logdir_has_its_own_view(app, sweep, logs):
    before = arrange(app, sweep)
    app.window.close_sources()
    app.window.open([str(logs)])
    app.until(lambda: app.panel("scalars") and "a/x" in app.grid.charts)
    assert not app.workbench.selection.grouping and app.panel("scalars").controls.options.smoothing == 0.6
    app.drop(sweep)
    assert list(app.workbench.selection.colours.values()) == ["#aa0000"]
    app.workbench.select(lambda selection: selection.mark("notes", [selection.runs[-1].key], "diverged"))
    app.window.close_sources()
    app.window.open([str(sweep)])
    assert chart_state(app) == before and list(app.workbench.selection.notes.values()) == ["diverged"]


def test_a_saved_workspace_moves_with_its_logs(app, sweep, logs, tmp_path):
    before = arrange(app, shutil.copytree(sweep, tmp_path / "here" / "runs"))
    path = tmp_path / "here" / "paper.tbdesk"
    app.answer_file_dialog(path)
    app.window.workspaces.save_as()
    app.until(path.exists)
    assert str(tmp_path) not in path.read_text()
    app.drop(logs)
    path = shutil.move(path.parent, tmp_path / "there") / path.name
    with touring.answering_questions("Discard"):
        app.window.open([str(path)])
    app.until(lambda: [source.path for source in app.workbench.snapshot.sources] == [str(path.with_name("runs"))])
    assert chart_state(app) == before

    picture = tmp_path / "figure.svg"
    for others in ([], [sweep]):
        assert tbdesk("plot", path, *others, "-o", picture).returncode == 0
        text = picture.read_text()
        assert all(part in text for part in ("Ours (2 runs)", "#aa0000", "smoothed by 0.25", ">Loss<"))
        assert not any(part in text for part in ("fast", "tokens", ">0<"))
    assert tbdesk("export", path, "-o", "-").stdout.count("\n") == 1 + 6 * 39

    app.window.close_sources()
    app.window.open([str(sweep)])
    app.until(lambda: app.panel("scalars") and "tokens" in app.grid.keys)
    app.window.workspaces.apply(str(path))
    assert chart_state(app)[1:] == before[1:] and app.grid.charts["Loss"].figure.legend[1][0] == "Ours (2 runs)"
    app.workbench.views.go(-1)
    assert "Loss" not in app.grid.keys


def test_other_panels_keep_their_choices_and_zoom(app):
    app.drop(DATA / "jobs/unfinished")
    app.until(lambda: app.panel("throughput") and app.panel("jobs").grid.charts)
    panel = app.panel("jobs")
    panel.state.change(colouring=Colouring.STATE, cumulative=True)
    next(iter(panel.grid.charts.values())).zoom(3)
    limits = panel.group.axis.limits
    app.window.close_sources()
    app.until(lambda: not app.workbench.snapshot.sources)
    assert limits.is_set and not panel.group.axis.limits.is_set
    app.drop(DATA / "jobs/unfinished")
    app.until(lambda: panel.grid.charts)
    assert (panel.group.axis.limits, panel.state.options.colouring, panel.state.options.cumulative) == (
        limits,
        Colouring.STATE,
        True,
    )


@pytest.mark.parametrize(
    ("text", "message"), [('{"version": 1, "sour', "cannot be read"), ('{"version": 2}', "a later tbdesk")]
)
def test_unusable_workspaces_are_reported_and_not_overwritten(start, logs, tmp_path, fresh_settings, text, message):
    app = start()
    app.drop(logs)
    app.window.close()
    opened = tmp_path / "own.tbdesk"
    opened.write_text(text)
    autosaved = list(fresh_settings.rglob("*.tbdesk"))
    for path in autosaved:
        path.write_text(text)
    app = start()
    app.window.workspaces.reopen_last()
    app.drop(logs)
    app.window.open([str(opened)])
    assert [message in shown for shown in messages(app)] == [True] * 3 and app.workbench.selection.runs
    app.window.close()
    assert [path.read_text() for path in (opened, *autosaved)] == [text] * 3


def test_a_missing_source_is_named_and_stays_listed(app, logs, tmp_path):
    stored = {"version": 1, "sources": ["logs", "away"], "view": {"runs": {"aliases": {"1:r": "kept"}}}}
    path = tmp_path / "w.tbdesk"
    path.write_text(json.dumps(stored))
    app.window.open([str(path)])
    app.until(lambda: messages(app))
    assert str(tmp_path / "away") in messages(app)[0] and len(app.workbench.selection.runs) == 3
    again = tmp_path / "again.tbdesk"
    app.answer_file_dialog(again)
    app.window.workspaces.save_as()
    app.until(again.exists)
    saved = json.loads(again.read_text())
    assert (saved["sources"], saved["view"]["runs"]["aliases"]) == (["logs", "away"], {"1:r": "kept"})


def test_windows_files_and_other_sources_leave_a_folders_view_alone(start, sweep, logs, tmp_path):
    def note(app, text):
        app.workbench.select(lambda selection: selection.mark("notes", [selection.runs[len(text)].key], text))

    idle = start()
    idle.drop(sweep)
    busy = start()
    before = arrange(busy, sweep)
    note(busy, "a")
    busy.window.close()
    idle.window.close()
    path = tmp_path / "w.tbdesk"
    path.write_text(json.dumps({"version": 1, "sources": [str(sweep)]}))
    app = start()
    app.window.open([str(path)])
    app.until(lambda: app.panel("scalars") and "tokens" in app.grid.keys)
    note(app, "bb")
    with touring.answering_questions("Discard"):
        app.window.close_sources()
    app.window.open([str(logs), str(sweep)])
    app.until(lambda: len(app.workbench.selection.runs) == 9)
    app.panel("runs").filter.setText("run1")
    app.window.workspaces.close([str(logs)])
    app.window.close()
    app = start()
    app.drop(sweep)
    assert chart_state(app) == before and sorted(app.workbench.selection.notes.values()) == ["a", "bb"]
    app.drop(logs)
    assert "Ours" in [group.alias for group in app.workbench.selection.shown_groups]
