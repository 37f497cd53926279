"""Starts Qt and the window."""

import ctypes
import os
import signal
import sys
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QMessageLogContext, QTimer, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from tbdesk.app.errors import ErrorReporter, show_failed_start
from tbdesk.app.file_manager import FinderFiles, WindowOffers
from tbdesk.app.garbage import FullCollector
from tbdesk.app.handler_errors import run_protected
from tbdesk.app.window import MainWindow
from tbdesk.model.load_rules import LoadRules
from tbdesk.plugin import installed
from tbdesk.ui.requirements import install_hint
from tbdesk.ui.theme import choose_font, icon

APP_ID = "org.tbdesk.tbdesk"
_LISTEN_AFTER_MILLISECONDS = 500  # By then the window is drawn, so listening does not slow the start.
_SAVE_AFTER_SECONDS = 1.0  # Saving the recent paths and the workspace imports libraries, which delays the first charts.
_HEAD_START_SECONDS = 0.5  # Reading other logs, such as tables of jobs, delays the first charts too.


class Application(QApplication):
    open_requested = Signal(str)

    def event(self, event: QEvent) -> bool:
        """On macOS, a path dropped on the icon or opened from the Finder arrives as an event, not as an argument."""
        if isinstance(event, QFileOpenEvent) and event.file():
            self.open_requested.emit(event.file())
            return True
        return super().event(event)


def prepare(application: QApplication) -> None:
    application.setApplicationName("tbdesk")
    application.setStyle("Fusion")
    application.setWindowIcon(icon("tbdesk"))
    choose_font()
    # Qt calls into Python many times per event, and each call may wait this long for a busy background thread.
    sys.setswitchinterval(0.0005)


def start(alternatives: str = "") -> QApplication:
    """Returns the Qt application. If Qt cannot start, prints the cause and the `alternatives`, and exits."""
    running = QApplication.instance()
    if isinstance(running, QApplication):
        return running
    warnings: list[str] = []

    def on_message(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        warnings.append(message)
        if kind == QtMsgType.QtFatalMsg:
            cause = install_hint() or f"Qt says: {warnings[0].splitlines()[0]}"
            print(
                f"tbdesk: cannot open a window on this display.\n{cause}\n{alternatives}",
                file=sys.stderr,
                flush=True,
            )
            os._exit(1)

    if sys.platform == "win32":  # Without an id, the task bar shows Python's icon and groups tbdesk with Python.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(APP_ID)
    if getattr(sys, "frozen", False):  # Only the packaged app has a menu entry for the desktop to find.
        QApplication.setDesktopFileName(APP_ID)
    qInstallMessageHandler(on_message)
    # macOS also sends each argument as a file to open. Qt drops those events only if it knows the arguments.
    application = Application(["tbdesk", *sys.orig_argv[1:]] if sys.platform == "darwin" else ["tbdesk"])
    qInstallMessageHandler(None)
    prepare(application)
    FullCollector(application)
    return application


def run_window(
    paths: list[str],
    demo: bool = False,
    rules: LoadRules | None = None,
    options: Mapping[str, object] = {},
    uses_cache: bool = True,
) -> int:
    return run_protected(lambda: _run_window(paths, demo, rules or LoadRules(), options, uses_cache))


def _run_window(paths: list[str], demo: bool, rules: LoadRules, options: Mapping[str, object], uses_cache: bool) -> int:
    application = start()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would not run until the next event.
    try:
        window = MainWindow(uses_cache)
    except Exception as error:
        show_failed_start(error)
        return 1
    ErrorReporter(window).install()
    finder_files = FinderFiles(window)
    if isinstance(application, Application):
        application.open_requested.connect(finder_files.add)
    if sys.platform != "darwin":
        QTimer.singleShot(_LISTEN_AFTER_MILLISECONDS, window, WindowOffers(window).listen)
    installed.may_load.clear()
    if paths and not demo:
        window.workbench.tasks.pause(_SAVE_AFTER_SECONDS)
    try:
        window.workspaces.start_with(rules, options)
        window.open(paths)
        if paths and window.docks.front in ("", "scalars"):
            window.workbench.session.give_runs_a_head_start(_HEAD_START_SECONDS)
        if demo:
            window.open_demo()
        elif not paths and sys.platform == "darwin":
            finder_files.reopen_last_unless_given_paths()
        elif not paths:
            window.workspaces.reopen_last()
    except Exception as error:  # Otherwise an error in the last workspace would prevent every start.
        sys.excepthook(type(error), error, error.__traceback__)
    window.show()
    QTimer.singleShot(0, installed.may_load.set)
    return application.exec()
