"""Loads and saves the settings, and applies the theme."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication

from tbdesk.app.workbench import Workbench
from tbdesk.model.problem import reason
from tbdesk.storage.places import config_file
from tbdesk.storage.stored import EmptyFileError, StoredFileError, read_stored
from tbdesk.ui.theme import DARK, LIGHT, apply_theme
from tbdesk.workspace.settings import VERSION, Settings, WindowLayout, change_settings, read_settings

_OTHER_FILES = {"tables.json": "Your choices for tables and printed logs are", "cache.json": "The cache's limit is"}


def _unusable_files() -> list[str]:
    """The readers of these files go on with defaults, and have no way to tell the user."""
    messages = []
    for name, subject in _OTHER_FILES.items():
        try:
            read_stored(config_file(name), VERSION)
        except EmptyFileError as error:
            messages.append(f"{subject} lost: {error}")
        except StoredFileError as error:
            messages.append(f"{subject} not used or saved: {error}")
    return messages


class Preferences(QObject):
    changed = Signal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench = workbench
        self._path = config_file("settings.json")
        self.load_error = ""
        """Set if the stored settings cannot be read. They are then neither used nor overwritten."""
        self._message = ""
        self.settings = Settings()
        try:
            self.settings = read_settings(self._path)
        except EmptyFileError as error:
            self._message = f"The settings were reset: {error}"
        except StoredFileError as error:
            self._message = self.load_error = f"Settings will not be saved: {error}"
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._apply_theme()

    def report_unusable_files(self) -> None:
        def announce(messages: list[str]) -> None:
            if messages:
                self._workbench.announced.emit(". ".join(filter(None, [self._message, *messages])))

        self._workbench.announced.emit(self._message)
        self._workbench.tasks.run(_unusable_files, announce, lambda error: announce([reason(error)]))

    def set_theme(self, name: str) -> None:
        self._change(lambda settings: replace(settings, theme=name))
        self._apply_theme()

    def add_recent(self, paths: list[str]) -> None:
        self._change(lambda settings: settings.with_recent(paths))

    def save_layout(self, layout: WindowLayout) -> None:
        self._change(lambda settings: replace(settings, window=layout))

    def _change(self, change: Callable[[Settings], Settings]) -> None:
        self.settings = change(self.settings)
        self.changed.emit()
        if not self.load_error:
            self._workbench.tasks.run(
                lambda: change_settings(self._path, change),
                lambda _: None,
                lambda error: self._workbench.announced.emit(f"Settings could not be saved: {reason(error)}"),
            )

    def _apply_theme(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        theme = DARK if self.settings.theme == "dark" or (self.settings.theme == "system" and system_is_dark) else LIGHT
        apply_theme(cast(QApplication, QApplication.instance()), theme)
        self._workbench.set_theme(theme)
