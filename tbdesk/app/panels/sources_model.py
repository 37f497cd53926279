"""Each opened path, followed by what was found in it."""

from typing import Any, NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QColor

from tbdesk.app.workbench import Workbench
from tbdesk.loading.explaining import explain_no_logs
from tbdesk.model.snapshot import Snapshot, Source, SummaryLine
from tbdesk.model.text import counted, printable
from tbdesk.ui.models.rows import LEFT, RIGHT, Role, RowsModel
from tbdesk.ui.widgets import tooltip

_INDENT = "\N{EM SPACE}"


class SourceRow(NamedTuple):
    source: Source
    summary_line: SummaryLine | None
    """None in the row that names the source."""


def source_rows(snapshot: Snapshot) -> list[SourceRow]:
    return [SourceRow(source, line) for source in snapshot.sources for line in (None, *source.summary)]


class SourcesModel(RowsModel[SourceRow]):
    HEADERS = (("Source", LEFT), ("Found", RIGHT))

    def __init__(self, workbench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._workbench = workbench

    def key(self, row: SourceRow) -> tuple[str, str | None]:
        return row.source.path, row.summary_line.label if row.summary_line else None

    def cell(self, row: SourceRow, column: int, role: int) -> Any:
        source, summary_line = row
        if role == Role.DisplayRole and summary_line:
            return summary_line.detail if column else _INDENT + summary_line.label
        if role == Role.DisplayRole:
            return _state(source) if column else printable(source.label)
        if role == Role.ForegroundRole and column:
            theme = self._workbench.theme
            return QColor(theme.danger if summary_line and summary_line.is_warning else theme.muted)
        if role == Role.ToolTipRole:
            logs, folders = (
                counted(source.search_stats.logs, "log file"),
                counted(source.search_stats.folders, "folder"),
            )
            lines = [source.path, f"{logs} in {folders}" if source.search_stats.folders else logs]
            return tooltip("\n".join(lines if source.search_stats.logs or source.loading else explain_no_logs(source)))
        return None


def _state(source: Source) -> str:
    if source.loading:
        return "loading…"
    if source.cancelled:
        return "stopped"
    if source.summary:
        return ""
    return "no logs found" if any(source.search_stats) else "not opened"
