"""Changes to an open `.tbdesk` file are marked, and the user is asked before they are lost."""

import json
import shutil

import pytest

from tbdesk.runs.selection import RunSelection
from tests.app.test_two_windows import chart_names, make_chart, mark, opened
from tests.support import touring
from tests.support.places import DATA
from tests.support.workspaces import read_workspace


@pytest.fixture
def paper(logs):
    path = logs.parent / "paper.tbdesk"
    path.write_text(json.dumps({"version": 1, "sources": ["logs"], "author": "me"}))
    path.with_name("other.tbdesk").write_text(json.dumps({"version": 1, "sources": ["logs/run0"]}))
    return path


def title(app):
    """The title as the user sees it."""
    app.settle()
    return app.window.windowHandle().title()


def charts_in(path):
    scalars = read_workspace(path).view.options.get("scalars")
    return [chart.name for chart in scalars.charts] if scalars else []


def test_the_title_marks_changes_until_they_are_saved_or_undone(start, paper):
    app = opened(start, paper)
    assert title(app) == "paper.tbdesk — logs — tbdesk"
    make_chart(app, "Mine")
    assert (title(app), charts_in(paper)) == ("paper.tbdesk* — logs — tbdesk", [])
    app.keys("Ctrl+Z")
    assert title(app) == "paper.tbdesk — logs — tbdesk"
    app.keys("Ctrl+Shift+Z", "Ctrl+Alt+W")
    assert (title(app), charts_in(paper)) == ("paper.tbdesk — logs — tbdesk", ["Mine"])
    assert json.loads(paper.read_text()).keys() == {"version", "sources", "view", "front", "docks", "author"}
    app.drop(DATA / "resume")
    assert title(app) == "paper.tbdesk* — logs, resume — tbdesk"


WAYS_TO_LEAVE = {
    "open again": lambda window, path: window.open([str(path)]),
    "open another": lambda window, path: window.open([str(path.with_name("other.tbdesk"))]),
    "close sources": lambda window, path: window.close_sources(),
    "quit": lambda window, path: window.close(),
}


@pytest.mark.parametrize("answer", ["Save", "Discard"])
@pytest.mark.parametrize("way", WAYS_TO_LEAVE)
def test_the_user_is_asked(start, paper, way, answer):
    app = opened(start, paper)
    make_chart(app, "Mine")
    with touring.answering_questions("Cancel") as questions:
        WAYS_TO_LEAVE[way](app.window, paper)
    assert (title(app), chart_names(app), charts_in(paper)) == ("paper.tbdesk* — logs — tbdesk", ["Mine"], [])
    assert questions == ["Save your changes to paper.tbdesk?"] and app.window.isVisible()

    with touring.answering_questions(answer) as questions:
        WAYS_TO_LEAVE[way](app.window, paper)
    kept = ["Mine"] if answer == "Save" else []
    assert (len(questions), charts_in(paper)) == (1, kept)
    if way == "quit":
        assert app.window.isHidden()
        app = opened(start)
    titles = {"open another": "other.tbdesk — run0 — tbdesk", "close sources": "tbdesk"}
    app.until(lambda: title(app) == titles.get(way, "paper.tbdesk — logs — tbdesk"))
    if way not in titles:
        app.until(lambda: app.workbench.snapshot.runs and app.panel("scalars") and chart_names(app) == kept)


def test_what_nobody_chose_is_no_change(start, tmp_path):
    stored = json.loads((DATA / "settings/workspace-version-1.tbdesk").read_text())
    stored["sources"] = [str(DATA / "settings" / source) for source in stored["sources"]]
    stored["view"]["panels"]["scalars"]["collapsed"] = ["z", "a"]
    (path := tmp_path / "all.tbdesk").write_text(json.dumps(stored))
    app = start()
    touring.load(app.window, path)
    assert len(list(touring.each_panel(app.window))) > 5
    app.workbench.linked.set_step(2)
    app.workbench.select(RunSelection.recolour)
    app.window.resize(900, 700)
    app.window.docks.available[0].close()
    assert "*" not in title(app)
    with touring.answering_questions("Cancel") as questions:
        app.window.close()
    assert not questions


def test_two_windows_save_the_same_file(start, paper):
    first, second = opened(start, paper), opened(start, paper)
    for app, name in ((first, "First"), (second, "Second"), (first, "Third")):
        make_chart(app, name)
        assert app.window.workspaces.file.save()
    assert charts_in(paper) == ["First", "Second", "Third"]


def test_a_file_that_a_later_version_has_replaced_is_not_overwritten_and_the_window_stays(start, paper):
    app = opened(start, paper)
    make_chart(app, "Mine")
    paper.write_text('{"version": 2}')
    with touring.answering_questions("Save"):
        app.window.close()
    assert "a later tbdesk" in touring.messages(app.window)[0] and paper.read_text() == '{"version": 2}'
    assert app.window.isVisible() and "*" in title(app)


def test_unsaved_changes_are_back_after_a_crash(start, paper):
    crashed = opened(start, paper)
    make_chart(crashed, "Mine")
    crashed.workbench.views.end_step()
    touring.settle(crashed.window)
    app = opened(start)
    assert (title(app), chart_names(app)) == ("paper.tbdesk* — logs — tbdesk", ["Mine"])


def test_saving_twice_with_logs_behind_a_link(start, logs, tmp_path):
    (tmp_path / "real").mkdir()
    shutil.move(logs, tmp_path / "real")
    (tmp_path / "link").symlink_to(tmp_path / "real")
    app = opened(start, tmp_path / "link" / "logs")
    path = tmp_path / "w.tbdesk"
    touring.save(app.window, app.window.workspaces.file.save, path)
    mark(app, "notes", 0, "diverged")
    app.keys("Ctrl+Alt+W")
    assert json.loads(path.read_text())["view"]["runs"]["notes"] == {"0:run0": "diverged"}
