"""The page that fills the window when no panel does. It has the drop zone, and explains why nothing is shown."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from tbdesk.formats.interface import Reader
from tbdesk.loading.explaining import describe_formats, explain_no_logs
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted, encodable, printable
from tbdesk.storage.locations import is_remote
from tbdesk.ui import widgets
from tbdesk.ui.keys import with_key_names
from tbdesk.ui.theme import icon

_WIDTH = 600
_MAX_LISTED = 5
_INTRODUCTION = (
    "tbdesk finds TensorBoard, W&B and MLflow runs, tables, printed logs, profiles, debugger dumps and Slurm jobs. "
    "Nothing is imported, uploaded or changed."
)


class StartPage(QScrollArea):
    def __init__(
        self,
        choose_folder: Callable[[], None],
        choose_files: Callable[[], None],
        choose_location: Callable[[], None],
        open_demo: Callable[[], None],
        open_paths: Callable[[list[str]], None],
    ) -> None:
        super().__init__()
        self._open_paths = open_paths
        self.heading, self.explanation = widgets.label(role="title"), widgets.label(role="muted")
        logo = widgets.label()
        logo.setPixmap(icon("tbdesk").pixmap(56))
        for centred in (logo, self.heading, self.explanation):
            centred.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.explanation.setWordWrap(True)
        self.explanation.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = widgets.row(
            None,
            widgets.button("Open Folder…", choose_folder, "primary"),
            widgets.button("Open File…", choose_files),
            widgets.button("Open Location…", choose_location, tip="On another machine: ssh, S3 or GCS"),
            widgets.button("Try the Demo", open_demo),
            None,
        )
        zone = QFrame()
        zone.setProperty("role", "dropzone")
        zone.setLayout(
            widgets.column(logo, self.heading, self.explanation, buttons, margins=(28, 36, 28, 40), spacing=16)
        )
        self._recent = QWidget()
        self._recent_rows = widgets.column(margins=(8, 18, 0, 0), spacing=2)
        self._recent.setLayout(self._recent_rows)
        middle = QWidget()
        middle.setMaximumWidth(_WIDTH)
        middle.setLayout(widgets.column(None, zone, self._recent, None))
        page = QWidget()
        page.setProperty("role", "canvas")
        layout = widgets.row(None, middle, None, margins=(16, 16, 16, 16), spacing=0)
        layout.setStretchFactor(middle, 100)
        page.setLayout(layout)
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Start page")
        self.explain(Snapshot(), (), has_panels=False)

    def show_text(self, heading: str, explanation: str) -> None:
        self.heading.setText(heading)
        self.explanation.setText(explanation)

    def explain(self, snapshot: Snapshot, readers: Sequence[Reader], has_panels: bool) -> None:
        if has_panels:
            self.show_text(
                "The panels are closed or floating",
                with_key_names("To bring them back, choose Panels › Reset Layout (Ctrl+0)."),
            )
        elif snapshot.loading and all(
            is_remote(source.path) and not source.search_stats.folders for source in snapshot.sources
        ):
            paths = [printable(encodable(source.path)) for source in snapshot.sources[:_MAX_LISTED]]
            self.show_text("Connecting…", "\n".join(paths))
        elif snapshot.loading:
            folders = sum(source.search_stats.folders for source in snapshot.sources)
            logs = counted(sum(source.search_stats.logs for source in snapshot.sources), "log file")
            self.show_text("Loading…", f"Found {logs} in {counted(folders, 'folder')} so far.")
        elif any(source.cancelled for source in snapshot.sources):
            self.show_text("Loading was stopped", "\n\n".join([*_problem_texts(snapshot), "Press F5 to continue."]))
        elif snapshot.problems and not any(any(source.search_stats) for source in snapshot.sources):
            self.show_text(
                "The logs could not be opened", "\n\n".join([*_problem_texts(snapshot), "Press F5 to try again."])
            )
        elif snapshot.sources:
            self.show_text(_empty_heading(snapshot), "\n\n".join(_reasons(snapshot, readers)))
        else:
            self.show_text("Drop a folder of logs here", _INTRODUCTION)

    def show_recent(self, paths: Sequence[str]) -> None:
        while (item := self._recent_rows.takeAt(0)) is not None:
            if old := item.widget():
                old.hide()
                old.deleteLater()
        self._recent.setVisible(bool(paths))
        self._recent_rows.addWidget(widgets.label("Recent", "heading"))
        metrics = self.fontMetrics()
        for path in paths:
            folder, name = os.path.split(encodable(path))
            name = metrics.elidedText(name or folder, Qt.TextElideMode.ElideMiddle, _WIDTH // 3)
            folder = metrics.elidedText(printable(folder), Qt.TextElideMode.ElideMiddle, _WIDTH // 3)
            link = widgets.button(
                widgets.caption(name), partial(self._open_paths, [path]), "link", widgets.tooltip(path)
            )
            line = QWidget()
            line.setLayout(widgets.row(link, widgets.label(folder, "muted"), None))
            self._recent_rows.addWidget(line)


def _problem_texts(snapshot: Snapshot) -> list[str]:
    return [printable(encodable(str(problem))) for problem in snapshot.problems[:_MAX_LISTED]]


def _empty_heading(snapshot: Snapshot) -> str:
    if snapshot.runs:
        return "No scalars yet"
    return "Nothing to draw yet" if any(source.search_stats.logs for source in snapshot.sources) else "No logs found"


def _reasons(snapshot: Snapshot, readers: Sequence[Reader]) -> list[str]:
    paragraphs = ["\n".join(explain_no_logs(source)) for source in snapshot.sources if not source.search_stats.logs]
    paragraphs = paragraphs[:_MAX_LISTED]
    paragraphs += _problem_texts(snapshot)
    if runs := snapshot.runs:
        paragraphs.append(
            f"Found {counted(len(runs), 'run')}, but no scalars to draw. The Sources panel lists the other data."
        )
    elif not any(source.search_stats.logs and snapshot.problems for source in snapshot.sources):
        paragraphs.append(describe_formats(readers))
    return [*paragraphs, "Logs that are written later will appear automatically."]
