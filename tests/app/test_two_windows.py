"""Windows that are open at the same time keep each other's work, and one unusable stored file costs nothing else."""

import json

import pytest

from tbdesk.model.charts import ChartSpec
from tests.support import touring


def make_chart(app, name):
    app.until(lambda: app.panel("scalars") and app.grid.charts)
    panel = app.panel("scalars")
    panel.change(panel.view.with_chart(ChartSpec(name, ("a/x", "b/z"))))


def mark(app, what, run, value):
    app.workbench.select(lambda selection: selection.mark(what, [selection.runs[run].key], value))


def opened(start, *paths):
    """Without paths, the window reopens what was open last."""
    app = start()
    if paths:
        app.window.open(list(map(str, paths)))
    else:
        app.window.workspaces.reopen_last()
    app.until(lambda: app.panel("scalars") and app.grid.charts and not app.workbench.snapshot.loading)
    return app


def chart_names(app):
    return [chart.name for chart in app.panel("scalars").view.charts]


@pytest.mark.parametrize("by_path", [True, False], ids=["folder", "last"])
def test_two_windows_on_one_folder(start, logs, by_path):
    first, second = opened(start, logs), opened(start, logs)
    first.grid.charts["a/x"].zoom(3)
    second.grid.charts["a/y"].zoom(3)
    make_chart(first, "Mine")
    mark(first, "notes", 0, "diverged")
    first.window.close()
    second.panel("scalars").controls.change(smoothing=0.25)
    mark(second, "aliases", 1, "Baseline")
    second.window.close()

    app = opened(start, logs) if by_path else opened(start)
    view = app.workbench.views.view
    assert (chart_names(app), app.panel("scalars").controls.options.smoothing) == (["Mine"], 0.25)
    assert sorted(view.panels["scalars"].charts) == ["a/x", "a/y"]
    assert [*view.runs.notes.values(), *view.runs.aliases.values()] == ["diverged", "Baseline"]


@pytest.mark.parametrize("text", ["", '{"version": 1, "sour', '{"version": 2}'], ids=["empty", "damaged", "later"])
def test_an_unusable_last_workspace_costs_no_folder_its_view(start, logs, fresh_settings, text):
    last = fresh_settings / "config/tbdesk/workspaces/last.tbdesk"
    last.parent.mkdir(parents=True)
    last.write_text(text)
    app = opened(start, logs)
    touring.settle(app.window)
    told = app.window.status.message.text()
    make_chart(app, "Mine")
    mark(app, "notes", 0, "diverged")
    app.window.close()

    app = opened(start, logs)
    assert (chart_names(app), list(app.workbench.selection.notes.values())) == (["Mine"], ["diverged"])
    assert told.startswith("The last workspace") and "last.tbdesk" in told
    if text:
        assert last.read_text() == text
    else:
        assert json.loads(last.read_text())["sources"] == [str(logs)]


def test_the_last_workspace_has_the_work_of_a_window_that_closed_earlier(start, logs, sweep):
    first, second = opened(start, logs), opened(start, logs, sweep)
    make_chart(first, "Mine")
    first.window.close()
    third = opened(start, sweep)
    mark(third, "notes", 0, "on the second source")
    third.window.close()
    second.window.close()
    app = opened(start)
    assert (app.window.workspaces.sources, chart_names(app)) == ([str(logs), str(sweep)], ["Mine"])
    assert list(app.workbench.selection.notes.values()) == ["on the second source"]


@pytest.mark.parametrize("name", ["settings.json", "tables.json", "cache.json"])
@pytest.mark.parametrize("text", ["", '{"version": 2}'], ids=["empty", "later"])
def test_other_unusable_files_are_named_at_the_start(start, fresh_settings, name, text):
    path = fresh_settings / "config/tbdesk" / name
    path.parent.mkdir(parents=True)
    path.write_text(text)
    app = start()
    app.until(lambda: str(path) in app.window.status.message.text())
    app.window.preferences.set_theme("dark")
    app.window.close()
    if name == "settings.json" and text:
        assert path.read_text() == text
    else:
        assert json.loads(path.with_name("settings.json").read_text())["theme"] == "dark"
