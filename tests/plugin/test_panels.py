"""The panels of plugins in the window."""

import json
import subprocess
import sys
import threading

import pytest
from PySide6.QtWidgets import QPushButton

from tbdesk.app.errors import ErrorReporter
from tests.support import touring

NAME = "plugin:points"


def rows(panel):
    items = map(panel.widget.topLevelItem, range(panel.widget.topLevelItemCount()))
    return [tuple(map(item.text, range(4))) for item in items]


def problems(app):
    return [str(problem) for problem in app.workbench.snapshot.problems]


def look_at(app, name):
    app.until(lambda: app.panel(name))
    app.window.docks.bring_forward(name)
    app.settle()
    return app.panel(name)


def test_a_panel_follows_the_shown_runs(site, mixed, app):
    site.install_example()
    app.drop(mixed)
    app.until(lambda: app.panel(NAME))
    assert app.window.docks.front != NAME and app.panel(NAME).widget is None
    panel = look_at(app, NAME)
    app.until(lambda: panel.widget and len(rows(panel)) == 5)
    app.workbench.select(lambda selection: selection.set_filter("fast"))
    app.until(lambda: [row[0] for row in rows(panel)] == ["fast", "fast"])
    with (mixed / "fast.points").open("a") as file:
        file.write("at 60 loss 9\n")
    app.until(lambda: ("fast", "loss", "0.164", "9") in rows(panel))
    app.workbench.select(lambda selection: selection.set_filter("nothing"))
    app.until(lambda: not rows(panel))
    assert problems(app) == []


def test_faulty_panels_are_problems(site, logs, app, monkeypatch):
    button = """
def make_button():
    from PySide6.QtWidgets import QPushButton
    return QPushButton(clicked=lambda: [][0])
"""
    site.install_with("exits", "panel", title="'Exits'", make="sys.exit")
    site.install_with("nonsense", "panel", title="'Nonsense'", make="dict")
    site.install_with("picky", "panel", title="'Picky'", update="lambda widget, logs: 1 / (len(logs.runs) - 3)")
    site.install_with("slot", "panel", button, title="'Slot'", make="make_button", update="lambda widget, logs: None")
    site.install_with("title", "panel", title="'Scalars'")
    site.install("unimportable", "import not_installed")
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    reporter = ErrorReporter(app.window)
    reporter.install()
    app.drop(logs)
    for name in ("exits", "nonsense", "picky"):
        panel = look_at(app, f"plugin:{name}")
        app.until(lambda panel=panel, name=name: panel.message.text().startswith(f"Plugin {name}: its panel could not"))
    panel = look_at(app, "plugin:slot")
    app.until(lambda: panel.widget)
    panel.findChild(QPushButton).animateClick()  # PySide 6.8.0 would raise the error here after a direct click.
    app.until(lambda: len(problems(app)) == 6)
    causes = {
        "exits": "could not be built: it called sys.exit",
        "nonsense": "must return a QWidget",
        "picky": "could not be updated: ZeroDivisionError",
        "slot": "IndexError: list index out of range (tbdesk_slot.py, line",
        "title": 'another has the title "Scalars"',
        "unimportable": "cannot be imported",
    }
    for problem, (name, cause) in zip(sorted(problems(app)), causes.items(), strict=True):
        assert problem.startswith(f"plugin {name}: ") and cause in problem
    assert reporter.dialog is None and app.panel("problems")
    assert panel.widget is None and "IndexError" in panel.message.text()
    look_at(app, "scalars")
    look_at(app, "plugin:slot")
    app.until(lambda: panel.widget and panel.widget.isVisible())

    panel = look_at(app, "plugin:picky")
    app.workbench.select(lambda selection: selection.set_filter("run1"))
    app.until(lambda: len(problems(app)) == 5 and panel.widget.isVisible() and not panel.message.isVisible())


def test_a_problem_that_comes_before_any_data_gets_its_tab(site, logs, app, tmp_path):
    site.install("unimportable", "import not_installed")
    (tmp_path / "a.unknown").write_text("unknown")
    app.drop(tmp_path / "a.unknown")
    app.until(lambda: app.panel("problems"))
    app.drop(logs)
    app.until(lambda: app.panel("scalars") and not app.panel("problems").parentWidget().isHidden())
    assert app.window.docks.front == "scalars"


@pytest.mark.slow
@pytest.mark.parametrize("is_floating", [False, True])
def test_a_workspace_opens_with_the_plugin_and_without_it(site, logs, start, tmp_path, is_floating):
    site.install_example()
    path, first = tmp_path / "a.tbdesk", start()
    first.drop(logs)
    first.workbench.select(lambda selection: selection.set_filter("run1"))
    look_at(first, NAME).parentWidget().setFloating(is_floating)
    first.settle()
    touring.save(first.window, first.window.workspaces.save_as, path)
    assert is_floating or json.loads(path.read_text())["front"] == NAME

    def reopen():
        app = start()
        app.window.open([str(path)])
        app.until(lambda: app.window.docks.plugins.is_done and app.panel("scalars"))
        assert [shown.run.name for shown in app.workbench.selection.shown] == ["run1"] and problems(app) == []
        assert not app.window.isWindowModified()
        return app

    second = reopen()
    second.until(lambda: second.panel(NAME) and second.panel(NAME).widget)
    assert second.panel(NAME).parentWidget().isFloating() == is_floating

    site.uninstall("points")
    third = reopen()
    assert third.panel(NAME) is None and third.window.docks.front == "scalars" and third.panel("scalars").is_in_view


def test_every_method_of_the_logs_of_a_panel_works(site, mixed):
    from tbdesk.logs.shown import ShownLogs
    from tests.support.reading import snapshot_of

    site.install_example()
    logs = ShownLogs(snapshot_of(mixed).runs[1:])
    assert logs.reload().runs == ["fast", "slow"] and logs.problems == logs.notes == [] and "runs=2" in repr(logs)
    assert logs.hparams()["lr"].tolist() == [0.1, 0.01]
    assert set(logs.groups(group_by_hparam="layers")["tag"]) == {"loss", "accuracy"}
    assert len(logs.table("min(loss)", group_by_hparam="lr")) == 2
    assert all(getattr(logs, name)().empty for name in ("text", "images", "spans", "ranks", "jobs", "batches"))
    with pytest.raises(RuntimeError, match="in a panel"):
        logs.plot()


START = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMainWindow
from tbdesk.app import application
from tbdesk.app.window import MainWindow

def watched():
    return sorted({"importlib.metadata", "tbdesk_points"} & sys.modules.keys())

def show(window):
    # The search has every chance to get ahead of the window.
    import time
    while not any(frame.f_code.co_name == "installed_plugins" for frame in frames()) and not watched():
        time.sleep(0.01)
    QMainWindow.show(window)
    print(watched())
    QTimer(window, interval=20, timeout=lambda: len(window.workbench.snapshot.runs) == 3 and window.close()).start()

def frames():
    import traceback
    return [frame for top in sys._current_frames().values() for frame, _ in traceback.walk_stack(top)]

MainWindow.show = show
application.run_window(sys.argv[1:])
print(watched())
"""


def test_plugins_are_not_looked_for_before_the_window_is_up(site, mixed):
    site.install_example()
    done = subprocess.run([sys.executable, "-c", START, mixed], capture_output=True, text=True, timeout=60)
    assert done.stdout.splitlines() == ["[]", "['importlib.metadata', 'tbdesk_points']"], done.stderr
