"""The table of ranks below the charts."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView

from tbdesk.features.traces.ranks.report import TABLE_COLUMNS, cell_text, rank_rows
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel

_COLUMNS = {**TABLE_COLUMNS, "trace": "Trace"}


class RanksTable(ArrayTable):
    rank_chosen = Signal(int)

    def __init__(self) -> None:
        model = TextsModel(None)
        super().__init__("Totals of each rank", model)
        model.setParent(self)
        self._texts = model
        self._rows: list[dict[str, Any]] = []
        self._sorted_by = "rank"
        self.chosen.connect(lambda row: self.rank_chosen.emit(self._rows[row]["rank"]))
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.horizontalHeader().sectionClicked.connect(lambda column: self._show(self._rows, list(_COLUMNS)[column]))

    @property
    def current_rank(self) -> int | None:
        row = self.currentIndex().row()
        return self._rows[row]["rank"] if 0 <= row < len(self._rows) else None

    def show_run(self, run: RankRun | None) -> None:
        self._show(rank_rows(run) if run else [], self._sorted_by)

    def show_rank(self, number: int | None) -> None:
        self.show_row(next((index for index, row in enumerate(self._rows) if row["rank"] == number), None))

    def _show(self, rows: list[dict[str, Any]], sorted_by: str) -> None:
        """Times are sorted with the largest first, and unknown times last."""

        def cell(row: int, column: int) -> str:
            key, value = keys[column], rows[row][keys[column]]
            return cell_text(key, value) + (" ms" if key.endswith("_us") and value is not None else "")

        current, keys = self.current_rank, list(_COLUMNS)
        is_rising = sorted_by in ("rank", "trace")
        rows = sorted(rows, key=lambda row: (row[sorted_by] is not None, row[sorted_by] or 0), reverse=not is_rising)
        self._rows, self._sorted_by = rows, sorted_by
        titles = {**_COLUMNS, sorted_by: _COLUMNS[sorted_by] + (" ↑" if is_rising else " ↓")}
        self._texts.show(len(rows), [(title, LEFT if key == "trace" else RIGHT) for key, title in titles.items()], cell)
        self.fit_columns()
        self.show_rank(current)
