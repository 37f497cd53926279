"""Reads a table's rows in the order in which they were added, past any damage, and later only the new ones."""

from collections.abc import Iterator, Sequence
from operator import lt
from typing import Any

from tbdesk.model.text import counted
from tbdesk.storage.sqlite.database import MAX_VALUE_SIZE, Database, quoted
from tbdesk.storage.sqlite.files import database_status

_BATCH_SIZE = 4000
_FREE_BYTES = 64 << 20
_LOWEST_ID, _HIGHEST_ID = -(2**63), 2**63 - 1
Columns = list[tuple[Any, ...]]
"""The values of some rows, column by column. The first column has the rows' ids."""


class TableScan:
    def __init__(self, table: str, columns: Sequence[str | None]) -> None:
        """A column that is None is read as NULL."""
        self.table = table
        self.damage = ""
        """Where the first damage is."""
        self._skipped_rows = self._bytes_read = 0
        self._last_id = _LOWEST_ID
        self._last_row: tuple[Any, ...] | None = None
        listed = ", ".join(quoted(column) if column else "NULL" for column in columns)
        rest = f"FROM {quoted(table)} NOT INDEXED WHERE rowid >= ? ORDER BY rowid LIMIT ?"
        self._select_rows = f"SELECT rowid, {listed} {rest}"
        self._select_ids = f"SELECT rowid {rest}"

    def messages(self) -> list[str]:
        """Says what could not be read."""
        messages = [f"{self.damage}; the rows that could be read are shown"] if self.damage else []
        if self._skipped_rows:
            cause = f"damaged, or with a value of over {MAX_VALUE_SIZE >> 20} MiB"
            messages.append(f"left out {counted(self._skipped_rows, 'row')} of the table “{self.table}”: {cause}")
        return messages

    def still_applies(self, database: Database) -> bool:
        """Whether the last row that was read is still in its place. Deleting rows or VACUUM may give ids to others."""
        if self.damage:
            return False  # It may have been repaired, or been only in a copy that was made during a commit.
        return self._last_row is None or self.row_at(database, self._last_row[0]) == self._last_row

    def row_at(self, database: Database, row_id: int) -> tuple[Any, ...] | None:
        """Returns the row with this id, or else the next one."""
        rows = database.query(self._select_rows, (row_id, 1)).rows
        return rows[0] if rows else None

    def new_rows(self, database: Database) -> Iterator[Columns]:
        """No query is open between two batches. A batch is empty where rows were skipped. Raises OSError."""
        while self._last_id < _HIGHEST_ID:
            rows, error = database.query(self._select_rows, (self._last_id + 1, _BATCH_SIZE))
            if error and not rows:  # Python reads one row ahead, so the first row may be whole.
                rows, error = database.query(self._select_rows, (self._last_id + 1, 1))
            if 0 < len(rows) < _BATCH_SIZE and self._has_read_too_much(database, rows):
                self._note_damage("its rows hold far more than its file does")
                return
            if rows:
                columns = list(zip(*rows, strict=True))
                if all(map(lt, (self._last_id, *columns[0]), columns[0])):
                    self._last_id, self._last_row = rows[-1][0], rows[-1]
                    yield columns
                else:
                    yield self._in_order(rows)
            elif error and self._skip_damage(database, error):
                yield []
            else:
                return

    def _has_read_too_much(self, database: Database, rows: list[Any]) -> bool:
        """Rows can share one huge value, such as a column's default. Only a batch that ends early can hold many."""
        self._bytes_read += sum(len(value) for row in rows for value in row if isinstance(value, bytes))
        if self._bytes_read <= _FREE_BYTES:
            return False
        file_size = sum(status.size for status in database_status(database.path) if status)
        return self._bytes_read > _FREE_BYTES + 2 * file_size

    def _in_order(self, rows: list[Any]) -> Columns:
        """Keeps the rows whose ids lie between those of their neighbours. The scan always moves on."""
        self._note_damage("its rows are out of order")
        kept = []
        start = self._last_id
        for row, following in zip(rows, [*rows[1:], (_HIGHEST_ID,)], strict=True):
            if self._last_id < row[0] < following[0]:
                self._last_id = row[0]
                kept.append(row)
        if not kept:
            self._last_id = min(_HIGHEST_ID, max(1, 2 * start))
        return list(zip(*kept, strict=True))

    def _skip_damage(self, database: Database, error: str) -> bool:
        """Moves to just before the next row that can be found. Returns False if there is none."""
        ids = database.query(self._select_ids, (self._last_id + 1, 1)).rows
        if ids and ids[0][0] > self._last_id:
            self._last_id = ids[0][0]
            self._skipped_rows += 1
            return True
        self._note_damage(error)

        def can_read_after(row_id: int) -> bool:
            return not database.query(self._select_ids, (row_id + 1, 1)).error

        bad, distance = max(0, self._last_id), 1
        while bad + distance < _HIGHEST_ID and not can_read_after(bad + distance):
            bad += distance
            distance += 1 + distance // 8
        if (good := bad + distance) >= _HIGHEST_ID:
            return False
        while good - bad > 1:
            middle = (bad + good) // 2
            bad, good = (bad, middle) if can_read_after(middle) else (middle, good)
        self._last_id = good
        return True

    def _note_damage(self, cause: str) -> None:
        place = f"after row {self._last_id:,}" if self._last_id > 0 else "at its start"
        self.damage = self.damage or f"the table “{self.table}” is damaged {place} ({cause})"
