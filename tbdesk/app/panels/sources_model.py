"""Each opened path, followed by what was found in it."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QColor

from tbdesk.app.workbench import Workbench
from tbdesk.formats.run_parts import NON_FINITE_LABEL
from tbdesk.loading.explaining import explain_no_logs
from tbdesk.model.pacing import paced
from tbdesk.model.run import Run
from tbdesk.model.snapshot import Snapshot, Source, SummaryLine
from tbdesk.model.text import counted, printable
from tbdesk.runs.divergence import NonFinitePoint, first_non_finite_point
from tbdesk.ui.models.rows import LEFT, RIGHT, Role, RowsModel
from tbdesk.ui.widgets import tooltip

_INDENT = "\N{EM SPACE}"
_MAX_FINDINGS = 3


class SourceRow(NamedTuple):
    source: Source
    summary_line: SummaryLine | None
    """None in the row that names the source."""
    finding: "NonFiniteFinding | None" = None


class NonFiniteFinding(NamedTuple):
    run_key: str
    run_label: str
    point: NonFinitePoint


def non_finite_findings(snapshot: Snapshot) -> dict[str, list[NonFiniteFinding]]:
    """Returns those of a few runs, by the source's path. This may read files, so the GUI thread must not call it."""
    findings = {}
    for source in snapshot.sources:
        runs = (run for run in paced(source.datasets) if isinstance(run, Run) and run.non_finite)
        points = [(run, first_non_finite_point(run)) for run in islice(runs, _MAX_FINDINGS)]
        findings[source.path] = [NonFiniteFinding(run.key, run.label, point) for run, point in points if point]
    return findings


def source_rows(snapshot: Snapshot, findings: Mapping[str, list[NonFiniteFinding]]) -> list[SourceRow]:
    rows = []
    for source in snapshot.sources:
        for line in (None, *source.summary):
            rows.append(SourceRow(source, line))
            if line and line.label == NON_FINITE_LABEL:
                for finding in findings.get(source.path, ()):
                    label, step = _INDENT + printable(finding.point.tag[:200]), f"step {finding.point.step:,}"
                    rows.append(SourceRow(source, line._replace(label=label, detail=step), finding))
    return rows


class SourcesModel(RowsModel[SourceRow]):
    HEADERS = (("Source", LEFT), ("Found", RIGHT))

    def __init__(self, workbench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._workbench = workbench

    def key(self, row: SourceRow) -> tuple[str, str | None]:
        if row.finding:
            return row.source.path, row.finding.run_key
        return row.source.path, row.summary_line.label if row.summary_line else None

    def cell(self, row: SourceRow, column: int, role: int) -> Any:
        source, summary_line, finding = row
        if role == Role.ToolTipRole and finding:
            return tooltip(f"In {finding.run_label}, {finding.point}.\nClick to see it in the chart.")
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
