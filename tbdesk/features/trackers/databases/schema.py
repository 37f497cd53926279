"""The tables and columns that a tracker's database has, and what to say about those that it lacks."""

from collections.abc import Sequence

from tbdesk.storage.sqlite.database import DamagedSchema, Database
from tbdesk.storage.sqlite.scanning import TableScan

_TABLES = ("experiments", "runs", "params", "tags", "metrics", "configs", "system_metrics")
_ADDED_LATER = ("run_id", "log_id")
"""Older versions lack these columns, and lose nothing by that."""


class Schema:
    def __init__(self, database: Database) -> None:
        """Raises OSError."""
        self.tables = dict.fromkeys(_TABLES, frozenset[str]())
        self.messages: dict[str, None] = {}
        damage = None
        for table in _TABLES:
            try:
                self.tables[table] = database.columns(table)
            except DamagedSchema as error:
                damage = error
        if damage and not any(self.tables.values()):
            raise damage
        if damage:
            self.messages[f"{damage}; the tables that could be found were read"] = None

    def columns(self, table: str) -> frozenset[str]:
        return self.tables[table]

    def scan(self, table: str, columns: Sequence[str], required: int) -> TableScan | None:
        """Returns None unless the table has the first `required` of the columns."""
        present = self.tables[table]
        missing = [column for column in columns if column not in present and column not in _ADDED_LATER]
        is_usable = present.issuperset(columns[:required])
        if missing:
            lack = f"has no column {', '.join(missing)}" if present else "is missing, or is not a plain table"
            result = "the rest of it was read" if is_usable else "it was left out"
            self.messages[f"its schema is not one that tbdesk knows: the table “{table}” {lack}; {result}"] = None
        return TableScan(table, [column if column in present else None for column in columns]) if is_usable else None
