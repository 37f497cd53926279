"""Opens the preview of how a metrics table or a printed log was read, and applies what the user chooses there."""

import os
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.app.workbench import Workbench
from tbdesk.loading.naming import shortest_endings
from tbdesk.model.previews import FilePreview, MetricsPreview, PrintedPreview
from tbdesk.model.problem import reason
from tbdesk.model.text import encodable, printable
from tbdesk.ui import widgets
from tbdesk.ui.keys import with_key_names
from tbdesk.ui.panels.panel import PaletteEntry
from tbdesk.workspace.answers import remember_choice

if TYPE_CHECKING:
    from tbdesk.app.previews.metrics_dialog import MetricsDialog
    from tbdesk.app.previews.pattern_dialog import LinePatternDialog

_MAX_IN_A_MENU = 40
_MAX_NAME_WIDTH = 160


class FilePreviews(QObject):
    def __init__(self, window: QWidget, workbench: Workbench) -> None:
        super().__init__(window)
        self._window = window
        self._workbench = workbench
        self.dialog: MetricsDialog | LinePatternDialog | None = None
        self.button = widgets.button("", self._show_first, "link", "See how the file is read, and change that")
        self.button.hide()
        workbench.preview_requested.connect(self.show)
        workbench.data_changed.connect(self._update_button)

    def all(self) -> list[FilePreview]:
        """A file that was opened by itself but not recognised may still be a printed log that needs a pattern."""
        snapshot = self._workbench.snapshot
        unknown = [
            PrintedPreview(source.path, "")
            for source in snapshot.sources
            if source.is_lone_file and source.search_stats.other_files and not source.search_stats.logs
        ]
        return [*unknown, *snapshot.previews]

    def fill_menu(self, menu: QMenu) -> None:
        previews = self.all()
        names = shortest_endings(list(dict.fromkeys(preview.path for preview in previews)))
        for name, preview in list(zip(names, previews, strict=False))[:_MAX_IN_A_MENU]:
            menu.addAction(widgets.caption(name) + "…", partial(self.show, preview))
        if len(previews) > _MAX_IN_A_MENU:
            menu.addAction(with_key_names(f"Find the other {len(previews) - _MAX_IN_A_MENU:,} with Ctrl+K")).setEnabled(
                False
            )

    def palette_entries(self) -> list[PaletteEntry]:
        return [
            PaletteEntry(f"Preview {os.sep.join(preview.path.split(os.sep)[-3:])}", "File", partial(self.show, preview))
            for preview in self.all()
        ]

    def show(self, preview: FilePreview) -> None:
        from tbdesk.app.previews.metrics_dialog import MetricsDialog
        from tbdesk.app.previews.pattern_dialog import LinePatternDialog

        if isinstance(preview, MetricsPreview):
            self.dialog = MetricsDialog(self._window, preview)
        else:
            self.dialog = LinePatternDialog(self._window, preview)
        self.dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.dialog.finished.connect(partial(self._apply, preview))
        self.dialog.open()

    def _show_first(self) -> None:
        if previews := self.all():
            self.show(previews[0])

    def _update_button(self) -> None:
        """With one such file, its preview is one click away."""
        previews = self.all()
        if len(previews) == 1:
            name = printable(encodable(os.path.basename(previews[0].path)))
            name = self.button.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _MAX_NAME_WIDTH)
            self.button.setText(f"How {widgets.caption(name)} is read…")
        self.button.setVisible(len(previews) == 1)

    def _apply(self, preview: FilePreview, accepted: int) -> None:
        dialog, self.dialog = self.dialog, None
        if not accepted or dialog is None:
            return
        workbench = self._workbench
        workbench.answers.take_choice(preview, dialog.choice)
        workbench.session.reread_tables()
        workbench.new_data_expected.emit()
        workbench.tasks.run(
            partial(remember_choice, preview, dialog.choice),
            lambda _: None,
            lambda error: workbench.announced.emit(f"The choice could not be remembered: {reason(error)}"),
        )
