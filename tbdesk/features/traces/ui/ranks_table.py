"""The table of ranks below the charts."""

from typing import Any

from PySide6.QtCore import Signal

from tbdesk.features.traces.ranks.report import TABLE_COLUMNS, cell_text, rank_rows
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.features.traces.ui.sorted_table import SortedTable

_COLUMNS = {**TABLE_COLUMNS, "exposed_communication_us": "Not overlapped", "trace": "Trace"}
_KEYS = list(_COLUMNS)
_NAME_KEYS = ("rank", "trace")
_MIN_TRACE_WIDTH = 100
_GLOSSARY = (
    "Not overlapped: the communication during which nothing is computed, also called exposed communication\n"
    "Overlap: the share of the communication during which something is computed\n"
    "Wait: the time in collectives until the last rank arrives\n"
    "Transfer: the time in collectives after the last rank has arrived\n"
    "Lateness: how much later than the other ranks this one arrives, summed over all collectives"
)


class RanksTable(SortedTable):
    rank_chosen = Signal(int)

    def __init__(self) -> None:
        name_columns = [_KEYS.index(key) for key in _NAME_KEYS]
        # Not every row may be in view, so the latest ranks come first.
        super().__init__("Totals of each rank", list(_COLUMNS.values()), _KEYS.index("lateness_us"), name_columns)
        self._rows: list[dict[str, Any]] = []
        self.chosen.connect(lambda row: self.rank_chosen.emit(self._rows[row]["rank"]))
        self.horizontalHeader().setToolTip(_GLOSSARY)

    @property
    def current_rank(self) -> int | None:
        row = self.currentIndex().row()
        return self._rows[row]["rank"] if 0 <= row < len(self._rows) else None

    def show_run(self, run: RankRun | None) -> None:
        self._show(rank_rows(run) if run else [])

    def show_rank(self, number: int | None) -> None:
        self.show_row(next((index for index, row in enumerate(self._rows) if row["rank"] == number), None))

    def fill(self) -> None:
        self._show(self._rows)

    def _show(self, rows: list[dict[str, Any]]) -> None:
        """Unknown times come last."""

        def cell(row: int, column: int) -> str:
            key, value = _KEYS[column], rows[row][_KEYS[column]]
            return cell_text(key, value) + (" ms" if key.endswith("_us") and value is not None else "")

        current, sort_key = self.current_rank, _KEYS[self.sort_column or 0]
        self._rows = rows = sorted(
            rows, key=lambda row: (row[sort_key] is not None, row[sort_key] or 0), reverse=sort_key not in _NAME_KEYS
        )
        self.show_cells(len(rows), cell)
        self.setColumnWidth(_KEYS.index("trace"), _MIN_TRACE_WIDTH)  # As the last column, it gets what is left.
        self.show_rank(current)
