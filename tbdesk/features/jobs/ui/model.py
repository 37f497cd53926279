"""One policy's jobs, in the order of its timeline."""

from typing import Any

from PySide6.QtCore import QObject

from tbdesk.features.jobs.analysis.schedules import Schedule
from tbdesk.features.jobs.figures.fields import NUMERIC, TITLES, field_text, fields_of
from tbdesk.features.jobs.options import JobField
from tbdesk.model.text import printable
from tbdesk.ui.models.arrays import ArrayModel
from tbdesk.ui.models.rows import LEFT, RIGHT, Role
from tbdesk.ui.widgets import tooltip

_LONGEST = 200


class JobsModel(ArrayModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.schedule: Schedule | None = None
        self.fields: list[JobField] = []

    def show_schedule(self, schedule: Schedule | None) -> None:
        self.schedule, self.fields = schedule, fields_of(schedule.log) if schedule else self.fields
        headers = [(TITLES[field], RIGHT if field in NUMERIC else LEFT) for field in self.fields]
        self.reshape(len(schedule.rows) if schedule else 0, headers)

    def cell(self, row: int, column: int, role: int) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole) or not self.schedule or row >= len(self.schedule.rows):
            return None
        log, place = self.schedule.log, int(self.schedule.rows[row])
        text = field_text(log, place, self.fields[column])
        return (
            printable(text[:_LONGEST])
            if role == Role.DisplayRole
            else tooltip(text if column else log.name(place))
            if text
            else None
        )
