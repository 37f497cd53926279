"""Each opened path, followed by what was found in it."""

from typing import Any, NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QColor

from tbdesk.app.workbench import Workbench
from tbdesk.loading.explaining import nothing_found
from tbdesk.model.snapshot import Snapshot, Source, SummaryLine
from tbdesk.model.text import counted, printable
from tbdesk.ui.models.rows import LEFT, RIGHT, Role, RowsModel
from tbdesk.ui.widgets import tooltip

_INDENT = "\N{EM SPACE}"


class SourceRow(NamedTuple):
    source: Source
    finding: SummaryLine | None


def source_rows(snapshot: Snapshot) -> list[SourceRow]:
    return [SourceRow(source, finding) for source in snapshot.sources for finding in (None, *source.summary)]


class SourcesModel(RowsModel[SourceRow]):
    HEADERS = (("Source", LEFT), ("Found", RIGHT))

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._bench = bench

    def key(self, row: SourceRow) -> tuple[str, str | None]:
        return row.source.path, row.finding.label if row.finding else None

    def cell(self, row: SourceRow, column: int, role: int) -> Any:
        source, finding = row
        if role == Role.DisplayRole and finding:
            return finding.detail if column else _INDENT + finding.label
        if role == Role.DisplayRole:
            return _state(source) if column else printable(source.label)
        if role == Role.ForegroundRole and column:
            return QColor(self._bench.theme.danger if finding and finding.alarming else self._bench.theme.muted)
        if role == Role.ToolTipRole:
            logs, folders = counted(source.survey.logs, "log file"), counted(source.survey.folders, "folder")
            found = [source.path, f"{logs} in {folders}" if source.survey.folders else logs]
            return tooltip("\n".join(found if source.survey.logs or source.loading else nothing_found(source)))
        return None


def _state(source: Source) -> str:
    if source.loading or source.cancelled:
        return "loading…" if source.loading else "stopped"
    return "" if source.summary else "no logs found" if any(source.survey) else "not opened"
