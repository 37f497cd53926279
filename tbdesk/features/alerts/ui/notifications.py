"""Desktop notifications."""

import html
import shutil
import sys

from PySide6.QtCore import QObject, QProcess, QTimer, Signal
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from tbdesk.features.alerts.model import Alert
from tbdesk.model.text import counted, encodable, printable

_MAX_LINES = 3
_MAX_LINE_LENGTH = 200
_QUIET_MILLISECONDS = 10_000


class Notifier(QObject):
    """Alerts that come soon after a notification are collected, and share the next one."""

    clicked = Signal(object)
    """Carries the first alert of the notification. Only notifications of the system tray can be clicked."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._widget = parent
        self._waiting: list[Alert] = []
        self._last_sent: Alert | None = None
        self._tray: QSystemTrayIcon | None = None
        self._quiet = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._quiet.timeout.connect(self._send_waiting)

    def send(self, alerts: list[Alert]) -> None:
        self._waiting += alerts
        if not self._quiet.isActive():
            self._send_waiting()

    def _send_waiting(self) -> None:
        alerts, self._waiting = self._waiting, []
        if not alerts:
            return
        self._quiet.start()
        self._last_sent = alerts[0]
        title = f"tbdesk: {counted(len(alerts), 'new alert')}"
        lines = [
            f"{printable(encodable(alert.run))}: {alert.message}"[:_MAX_LINE_LENGTH] for alert in alerts[:_MAX_LINES]
        ]
        QApplication.alert(self._widget.window())
        self._show(title, "\n".join(lines))

    def _show(self, title: str, text: str) -> None:
        is_freedesktop = sys.platform not in ("win32", "darwin")
        if is_freedesktop:
            text = html.escape(text, quote=False)  # These desktops read the text as markup.
        # GNOME has no system tray, but it has this program, which also reads backslashes as escapes.
        if is_freedesktop and (program := shutil.which("notify-send")):
            QProcess.startDetached(program, ["--app-name=tbdesk", "--", title, text.replace("\\", "\\\\")])
        elif QSystemTrayIcon.isSystemTrayAvailable():
            if self._tray is None:
                self._tray = QSystemTrayIcon(QApplication.windowIcon(), self)
                self._tray.setToolTip("tbdesk")
                self._tray.messageClicked.connect(lambda: self.clicked.emit(self._last_sent))
                self._tray.show()
            self._tray.showMessage(title, text, QSystemTrayIcon.MessageIcon.Warning)
