"""The About window."""

import platform

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QListWidget, QPlainTextEdit, QWidget

from tbdesk import __version__, kernel
from tbdesk.app.licences import Component, components
from tbdesk.model.text import capitalised
from tbdesk.storage.resources import RESOURCES
from tbdesk.ui import widgets
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.theme import icon


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("About tbdesk")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._components: list[Component] = []
        self._build = f"{kernel.describe()}; Python {platform.python_version()}; Qt {qVersion()}"
        logo = widgets.label()
        logo.setPixmap(icon("tbdesk").pixmap(64))
        lines = (
            widgets.label(f"tbdesk {__version__}", "title"),
            widgets.label(
                "A desktop workbench for machine-learning logs. It connects only to the locations that you open."
            ),
            widgets.label("MIT licence. Built with Qt and PySide6, under the GNU LGPL version 3.", "muted"),
            widgets.label(capitalised(self._build), "muted"),
        )
        self.names = QListWidget()
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        for widget, name in ((self.names, "Components"), (self.text, "Licence")):
            widget.setProperty("role", "card")
            widget.setAccessibleName(name)
        self.names.currentRowChanged.connect(lambda row: self.text.setPlainText(self._components[row].text))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.addButton("&Copy Versions", QDialogButtonBox.ButtonRole.ActionRole).clicked.connect(self._copy_versions)
        buttons.rejected.connect(self.reject)
        top = widgets.row(logo, widgets.column(*lines, spacing=2), None, spacing=14)
        licences = widgets.splitter(True, (self.names, 2), (self.text, 5))
        layout = widgets.column(top, licences, buttons, margins=(16, 16, 16, 16), spacing=12)
        layout.setStretchFactor(licences, 1)
        self.setLayout(layout)
        self.resize(min(940, parent.screen().availableSize().width() - 40), 560)
        LatestTaskRunner(self).run(lambda: components(RESOURCES / "licenses", qVersion() or ""), self._show_components)

    def _show_components(self, loaded: list[Component]) -> None:
        self._components = loaded
        self.names.addItems([f"{component.name} {component.version}" for component in loaded])
        self.names.setCurrentRow(0)

    def _copy_versions(self) -> None:
        versions = [f"{component.name} {component.version}" for component in self._components if component.version]
        QApplication.clipboard().setText("\n".join([*versions, self._build, platform.platform()]))
