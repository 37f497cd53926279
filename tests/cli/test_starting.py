"""The ways in which desktops start a program, and unexpected errors."""

import os
import subprocess
import sys

from tests.support.places import DATA

OPEN_EVENT = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from tbdesk.app import application

def quit_once_open():
    titles = [window.windowTitle() for window in running.topLevelWidgets() if window.isVisible()]
    if any("keras_fit" in title for title in titles):
        running.quit()

running = application.start()
QTimer.singleShot(0, lambda: running.sendEvent(running, QFileOpenEvent(sys.argv[1])))
QTimer(running, interval=50, timeout=quit_once_open).start()
application.run_window([])
print("opened")
"""
BROKEN_HANDLER = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget
from tbdesk.app import application

class Broken(QWidget):
    def showEvent(self, event):
        1 / 0

running = application.start()
broken = Broken()
QTimer.singleShot(0, lambda: broken.show())
QTimer.singleShot(200, running.closeAllWindows)
application.run_window([])
print("went on")
"""
BROKEN_OUTPUT = """
import io, sys, tbdesk.cli

class BrokenStream(io.StringIO):
    def write(self, text):
        return 1 / 0

sys.stdout = BrokenStream()
tbdesk.cli.main()
"""


def python(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    variables = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)


def test_a_path_dropped_on_the_icon_opens():
    assert python(OPEN_EVENT, DATA / "keras_fit").stdout == "opened\n"


def test_commands_work_with_no_standard_streams(tmp_path):
    code = "import sys, tbdesk.cli; sys.stdin = sys.stdout = sys.stderr = None; tbdesk.cli.main()"
    assert python(code, "plot", DATA / "keras_fit", "-o", tmp_path / "a.png").returncode == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_an_unexpected_error_is_one_line_and_a_log(fresh_settings):
    done = python(BROKEN_OUTPUT, "info", DATA / "keras_fit")
    (log,) = fresh_settings.rglob("errors.log")
    assert done.returncode == 1 and "Traceback" in log.read_text()
    assert done.stderr == f"tbdesk: unexpected error: ZeroDivisionError: division by zero; the details are in {log}\n"


def test_a_built_in_error_in_an_event_handler_is_logged_and_is_no_crash(fresh_settings):
    done = python(BROKEN_HANDLER)
    assert (done.returncode, done.stdout) == (0, "went on\n")
    (log,) = fresh_settings.rglob("errors.log")
    assert "ZeroDivisionError" in log.read_text() and "Placeholder" not in log.read_text()
