"""One policy's jobs, in the order of its timeline."""

from typing import Any

from PySide6.QtCore import QObject

from tbdesk.features.jobs.analysis.columns import fields_of, owner_fields, title_of
from tbdesk.features.jobs.analysis.schedules import Schedule
from tbdesk.features.jobs.figures.fields import field_text, is_numeric
from tbdesk.features.jobs.options import JobField
from tbdesk.model.text import printable
from tbdesk.ui.models.arrays import ArrayModel
from tbdesk.ui.models.rows import LEFT, RIGHT, Role
from tbdesk.ui.widgets import tooltip

_MAX_TEXT_LENGTH = 200


class JobsModel(ArrayModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.schedule: Schedule | None = None
        self.fields: list[str] = []

    def show_schedule(self, schedule: Schedule | None) -> None:
        self.schedule = schedule
        headers = self.headers
        if schedule:
            log = schedule.log
            # Who waited, and for how long, must be in view without scrolling.
            self.fields = list(dict.fromkeys([JobField.JOB, JobField.QUEUING, *owner_fields(log), *fields_of(log)]))
            headers = [
                (printable(title_of(log, field)), RIGHT if is_numeric(log, field) else LEFT) for field in self.fields
            ]
        self.reshape(len(schedule.rows) if schedule else 0, headers)

    def cell(self, row: int, column: int, role: int) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole) or not self.schedule or row >= len(self.schedule.rows):
            return None
        log, log_row = self.schedule.log, int(self.schedule.rows[row])
        text = field_text(log, log_row, self.fields[column])
        if role == Role.DisplayRole:
            return printable(text[:_MAX_TEXT_LENGTH])
        if not text:
            return None
        return tooltip(text if column else log.name(log_row))
