"""Starts Qt and the window."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from tbdesk.ui.requirements import install_hint
from tbdesk.ui.theme import choose_font, icon
from tbdesk.ui.window import MainWindow


def prepare(application: QApplication) -> None:
    application.setApplicationName("tbdesk")
    application.setStyle("Fusion")
    application.setWindowIcon(icon("tbdesk"))
    choose_font()
    # Qt calls into Python many times per event, and each call may wait this long for a busy background thread.
    sys.setswitchinterval(0.0005)


def start(alternatives: str = "") -> QApplication:
    """Exits with an explanation where Qt would abort."""
    if isinstance(running := QApplication.instance(), QApplication):
        return running
    warnings: list[str] = []

    def on_message(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        warnings.append(message)
        if kind == QtMsgType.QtFatalMsg:
            cause = install_hint() or f"Qt says: {warnings[0].splitlines()[0]}"
            print(
                f"tbdesk: no window can be opened on this display.\n{cause}\n{alternatives}",
                file=sys.stderr,
                flush=True,
            )
            os._exit(1)

    qInstallMessageHandler(on_message)
    application = QApplication(["tbdesk"])
    qInstallMessageHandler(None)
    prepare(application)
    # A full collection walks every object and stalls the window. Charts make many objects, but no cycles.
    gc.freeze()
    gc.set_threshold(10_000, 20, 100)
    return application


def run_window(paths: list[str], demo: bool, choices: Sequence[object]) -> int:
    application = start()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would not run until the next event.
    window = MainWindow()
    window.bench.choices.update({type(choice): choice for choice in choices})
    window.open(paths)
    if demo:
        window.open_demo()
    window.show()
    return application.exec()
