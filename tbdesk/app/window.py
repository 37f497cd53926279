"""The main window, which only creates its parts and connects them."""

import os

from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QMenu

from tbdesk.app.actions import build_menus
from tbdesk.app.docks import Docks
from tbdesk.app.drops import DropTarget
from tbdesk.app.location_dialog import LocationDialog
from tbdesk.app.login import Logins
from tbdesk.app.preferences import Preferences
from tbdesk.app.previews.files import FilePreviews
from tbdesk.app.previews.questions import TableQuestions
from tbdesk.app.report_export import ReportExport
from tbdesk.app.start_page import StartPage
from tbdesk.app.status import StatusBar
from tbdesk.app.workbench import Workbench
from tbdesk.app.workspaces import WorkspaceController
from tbdesk.model.problem import reason
from tbdesk.model.snapshot import Snapshot, Source
from tbdesk.model.text import printable
from tbdesk.storage.locations import absolute, is_remote
from tbdesk.storage.places import cache_folder
from tbdesk.ui import message_boxes
from tbdesk.ui.panels.panel import Panel, PanelAction


class MainWindow(QMainWindow):
    def __init__(self, uses_cache: bool = True) -> None:
        super().__init__()
        self.workbench: Workbench = Workbench(self, uses_cache)
        self.preferences = Preferences(self.workbench)
        self.workbench.closing.connect(Logins(self).end)
        drops = DropTarget(self, self.open)
        drops.watch(self)
        self.docks: Docks = Docks(self, self.workbench, drops.watch)
        self.start_page = StartPage(
            self.choose_folder, self.choose_files, self.choose_location, self.open_demo, self.open
        )
        self.setCentralWidget(self.start_page)
        self.status = StatusBar(self.workbench, lambda: self.docks.bring_forward("problems"))
        self.setStatusBar(self.status)
        self.questions: TableQuestions = TableQuestions(self, self.workbench)
        self.status.addPermanentWidget(self.questions.button)
        self.previews: FilePreviews = FilePreviews(self, self.workbench)
        self.status.addPermanentWidget(self.previews.button)
        self.report: ReportExport = ReportExport(self, self.workbench)
        build_menus(self)
        self.workbench.new_data_expected.connect(self.docks.expect_new_data)
        # Deferred, so that the panels already have the data when the docks are resized.
        self.workbench.data_changed.connect(lambda: self.workbench.gui_steps.enqueue(self._show_data))
        self.workspaces: WorkspaceController = WorkspaceController(self, self.workbench, self.docks)
        self.workspaces.file.changed.connect(self._show_title)
        self.workbench.show_source_requested.connect(self._show_source)
        self.workbench.show_panel_requested.connect(self.docks.bring_forward)
        self.workbench.open_requested.connect(self.choose_folder)
        self.docks.rearranged.connect(self._update_start_page)
        self.preferences.changed.connect(self._show_recent)
        self._show_recent()
        self._show_data()
        self.preferences.report_unusable_files()
        screen_size = self.screen().availableSize()
        self.resize(min(1440, screen_size.width() * 15 // 16), min(900, screen_size.height() * 9 // 10))
        self.docks.restore(self.preferences.settings.window)

    def open(self, paths: list[str], remember: bool = True) -> None:
        if paths:
            paths = list(map(absolute, paths))
            self.questions.forget(paths)
            self.workspaces.open(paths)
            if remember:
                self.preferences.add_recent(paths)

    def open_demo(self) -> None:
        cache = cache_folder()

        def write() -> str:
            from tbdesk.demo import cached_demo

            return cached_demo(cache)

        def fail(error: Exception) -> None:
            self._update_start_page()
            if not isinstance(error, OSError | MemoryError):
                raise error
            message_boxes.show_message(self, "Demo", f"The demo could not be written to {cache}: {reason(error)}")

        self.start_page.show_text(
            "Preparing the demo…", "Its logs are generated on this computer, which takes a few seconds."
        )
        self.workbench.tasks.run(write, lambda folder: self.open([folder], remember=False), fail)

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open Folder", self._last_folder()):
            self.open([folder])

    def choose_files(self) -> None:
        self.open(QFileDialog.getOpenFileNames(self, "Open File", self._last_folder())[0])

    def choose_location(self) -> None:
        LocationDialog(self, self.preferences.settings.recent, self.open).open()

    def close_sources(self) -> None:
        self.workspaces.close(self.workspaces.sources)

    def choose_workspace(self) -> None:
        if path := self.workspaces.file.choose("Open Workspace"):
            self.open([path])

    def active_panel(self) -> Panel | None:
        return self.docks.active_panel(QApplication.focusWidget())

    def find_in(self, name: str) -> None:
        if panel := self.docks.panel(name):
            self.docks.bring_forward(name)
            panel.panel_actions()[PanelAction.FIND]()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Skips the panels that are behind other tabs, which Qt would include."""
        visited = set()
        while super().focusNextPrevChild(forwards):
            focus = self.focusWidget()
            if focus in visited or not self.docks.is_behind_tab(focus):
                return True
            visited.add(focus)
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """After a dock is dragged on Wayland, Qt may miss that this window has the keys again, and ignore shortcuts."""
        if QApplication.platformName() == "wayland" and not QApplication.activeWindow():
            QApplication.setActiveWindow(self)  # `activateWindow` asks the compositor, for which nothing has changed.
        super().keyPressEvent(event)

    def createPopupMenu(self) -> QMenu:
        """Qt's default menu would also list the docks that have no data."""
        menu = QMenu(self)
        menu.addActions([dock.toggleViewAction() for dock in self.docks.available])
        return menu

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.isHidden():
            if not self.workspaces.prepare_to_quit():
                event.ignore()
                return
            self.preferences.save_layout(self.docks.layout())
        for window in (*self.docks.available, self):
            window.hide()
        self.workbench.shut_down()
        QApplication.quit()

    def _last_folder(self) -> str:
        return os.path.dirname(next((path for path in self.preferences.settings.recent if not is_remote(path)), ""))

    def _show_data(self) -> None:
        self._show_title()
        self.docks.update()

    def _show_title(self) -> None:
        """Qt replaces `[*]` with the platform's mark for unsaved changes, and shows `[*][*]` as `[*]`."""
        labels = [printable(source.label).replace("[*]", "[*][*]") for source in self.workbench.snapshot.sources]
        sources = ", ".join(labels) if len(labels) <= 3 else f"{labels[0]} and {len(labels) - 1} more"
        file = self.workspaces.file
        is_unsaved = file.is_unsaved
        name = file.name.replace("[*]", "[*][*]") + ("[*]" if is_unsaved else "")
        title = " — ".join(part for part in (name, sources, "tbdesk") if part)
        if title == self.windowTitle():
            return
        if not is_unsaved:  # Qt warns if a modified window's title has no place for the mark.
            self.setWindowModified(False)
        self.setWindowTitle(title)
        self.setWindowModified(is_unsaved)

    def _show_source(self, name: str, source: Source) -> None:
        if panel := self.docks.panel(name):
            panel.show_source(Snapshot((source,)).fully_loaded())
            self.docks.bring_forward(name)

    def _update_start_page(self) -> None:
        self.start_page.setVisible(not self.docks.has_docked_main_panel)
        if not self.start_page.isHidden():
            has_panels = any(not dock.kind.at_side and dock.kind.can_open_alone for dock in self.docks.available)
            self.start_page.explain(self.workbench.snapshot, self.workbench.readers, has_panels)

    def _show_recent(self) -> None:
        self.start_page.show_recent(self.preferences.settings.recent)
