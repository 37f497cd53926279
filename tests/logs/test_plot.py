"""`Logs.plot`, and the process that draws for it."""

import os
import re
import signal
import subprocess
import sys
import threading

import psutil
import pytest

import tbdesk
from tbdesk.model.formulas import Formula
from tbdesk.workspace.runs import Grouping, RunsView
from tbdesk.workspace.view import View, Workspace
from tests.support import commands, wire
from tests.support.workspaces import write_workspace

pytestmark = pytest.mark.integration


@pytest.fixture(autouse=True)
def platform_of_the_command(monkeypatch):
    """On Windows, the command draws with the system's fonts. The tests' offscreen platform has other fonts."""
    if sys.platform == "win32":
        monkeypatch.delenv("QT_QPA_PLATFORM")


def drawing_process():
    (child,) = [child for child in psutil.Process().children() if "tbdesk.logs.drawing" in " ".join(child.cmdline())]
    return child


def texts_in(figure, tmp_path):
    figure.save(tmp_path / "figure.svg")
    return set(re.findall(r">([^<>]+)</text>", (tmp_path / "figure.svg").read_text()))


def test_the_figure_is_the_picture_of_the_command_beside_any_qt_application(sweep, tmp_path, qapp):
    flags = ["--tags", "train/loss", "--group-by", "(.*)_seed", "--log-y", "--size", "4x3in", "--dpi", "200"]
    assert commands.tbdesk("plot", sweep, *flags, "-o", tmp_path / "command.png").returncode == 0
    font = qapp.font()
    figure = tbdesk.load(sweep).plot(tags="train/loss", group_by="(.*)_seed", log_y=True, size=(4, 3), dpi=200)
    assert figure._repr_png_() == (tmp_path / "command.png").read_bytes()
    assert figure._repr_mimebundle_() == ({"image/png": figure._repr_png_()}, {"image/png": {"width": 640}})
    assert repr(figure) == "<Plot: 800 x 600 pixels>" and qapp.font() == font
    for name, start in (("a.PNG", figure._repr_png_()), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")):
        figure.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(ValueError, match=r"must end in \.png, \.svg, \.pdf"):
        figure.save(tmp_path / "a.jpg")
    with pytest.raises(FileNotFoundError, match=r"missing[\\/]+a\.png"):
        figure.save(tmp_path / "missing/a.png")


def test_a_dead_display_is_not_needed_and_the_caller_is_left_as_it_was(sweep):
    code = """
import os, sys, tbdesk
before = dict(os.environ)
logs = tbdesk.load(sys.argv[1])
first, second = (logs.plot(tags="val/loss", size=(400, 300))._repr_png_() for _ in range(2))
print(first == second, before == dict(os.environ), "PySide6" in sys.modules)
"""
    dead_display = {} if sys.platform == "win32" else {"DISPLAY": "no display", "QT_QPA_PLATFORM": "xcb"}
    environment = os.environ | dead_display
    done = subprocess.run([sys.executable, "-c", code, sweep], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True True False\n", "")


def test_a_figure_keeps_its_data_and_a_reload_brings_the_new(tmp_path):
    wire.write(tmp_path / "logs/old", wire.scalars(range(5)))
    wire.write(tmp_path / "logs/older", wire.scalars(range(5)))
    logs = tbdesk.load(tmp_path / "logs")
    first = logs.plot()
    wire.write(tmp_path / "logs/new", wire.scalars(range(5)))
    assert logs.plot()._repr_png_() == first._repr_png_()
    assert {"old", "new"} <= texts_in(logs.reload().plot(), tmp_path)
    assert {"old", "new"} & texts_in(first, tmp_path) == {"old"}


def test_a_workspace_gives_its_figure(sweep, tmp_path):
    runs = RunsView(filter="best|fast", grouping=Grouping("(.*)_seed"), formulas=(Formula("twice", "2 * val/loss"),))
    write_workspace(Workspace((str(sweep),), View(runs=runs, tags="twice")), tmp_path / "paper.tbdesk")
    assert commands.tbdesk("plot", tmp_path / "paper.tbdesk", "-o", tmp_path / "command.png").returncode == 0
    figure = tbdesk.load(tmp_path / "paper.tbdesk").plot()
    assert figure._repr_png_() == (tmp_path / "command.png").read_bytes()
    texts = " ".join(texts_in(figure, tmp_path))
    assert "twice" in texts and "best" in texts and "base" not in texts


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"tags": "nothing"}, ValueError, "no scalars match `runs` and `tags`"),
        ({"x": "nothing"}, ValueError, "these charts have no axis 'nothing'; `x` takes step, "),
        ({"band": "std"}, ValueError, "need `group_by`, `group_by_hparam` or `group_seeds`"),
        ({"exclude": "a"}, TypeError, "tbdesk.load() takes the options for reading"),
        ({"output": "a.png"}, TypeError, "call save(path)"),
    ],
)
def test_mistakes_are_raised(sweep, options, kind, message, capfd):
    with pytest.raises(kind, match=re.escape(message)):
        tbdesk.load(sweep).plot(**options)
    assert capfd.readouterr() == ("", "")


def test_logs_that_could_not_be_read_say_why(tmp_path):
    with pytest.raises(ValueError, match=r"nothing to draw: .*missing"):
        tbdesk.load(tmp_path / "missing").plot()


def test_a_warning_points_at_the_caller(sweep):
    with pytest.warns(UserWarning, match="8 runs do not match `group_by`") as caught:
        tbdesk.load(sweep).plot(tags="val/loss", group_by="(best)_seed", size=(800, 600))
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_drawing_goes_on_after_an_interrupt(sweep):
    logs = tbdesk.load(sweep)
    expected = logs.plot(tags="val/loss", size=(400, 300))._repr_png_()
    process = drawing_process()
    process.suspend()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
        logs.plot(tags="train/loss")
    assert logs.plot(tags="val/loss", size=(400, 300))._repr_png_() == expected
