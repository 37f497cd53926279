"""The rows of the Problems panel: what could not be read, and then what was assumed or left out."""

import os
from typing import Any

from tbdesk.model.problem import Note, Problem, shown_path
from tbdesk.model.text import capitalised, encodable, printable
from tbdesk.storage.locations import is_remote
from tbdesk.ui.models.rows import LEFT, Role, RowsModel
from tbdesk.ui.widgets import tooltip


class ProblemsModel(RowsModel[Problem | Note]):
    HEADERS = (("File", LEFT), ("Problem or note", LEFT))

    def cell(self, row: Problem | Note, column: int, role: int) -> Any:
        path = shown_path(row.path)
        if role == Role.DisplayRole:
            short_path = path if is_remote(path) else os.sep.join(path.split(os.sep)[-4:])
            message = f"Note: {row.message}" if isinstance(row, Note) else capitalised(row.message)
            text = message if column else short_path
            return printable(encodable(text))
        if role == Role.ToolTipRole:
            return tooltip(row.message if column else path)
        return None
