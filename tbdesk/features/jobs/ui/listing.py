"""The table of one policy's jobs, beside the timeline."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from tbdesk.features.jobs.analysis.schedules import Schedule
from tbdesk.features.jobs.figures.fields import identity_of, job_key, order_of
from tbdesk.features.jobs.ui.model import JobsModel
from tbdesk.features.jobs.ui.state import JobState
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable


class JobListing(QWidget):
    zoom_requested = Signal(str, int)
    """With a policy's key, and the job's place in its schedule."""

    def __init__(self, state: JobState) -> None:
        super().__init__()
        self._state = state
        self._schedules: list[Schedule] = []
        self._key = ""
        self.model = JobsModel(self)
        self.table = ArrayTable("Jobs; Enter zooms to one", self.model)
        self.policy = widgets.chooser(
            "The policy whose jobs are listed", lambda index: self.show_policy(self._schedules[index].policy.key), 8
        )
        header = self.table.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        # Beside a heading that is set to the right, the arrow would cut off its end.
        header.setStyleSheet("::up-arrow, ::down-arrow { subcontrol-origin: padding; subcontrol-position: top center }")
        header.sectionClicked.connect(self._sort)
        self.table.chosen.connect(self._choose)
        for signal in (self.table.doubleClicked, self.table.entered_row):
            signal.connect(lambda index: self.zoom_requested.emit(self._key, index.row()))
        state.selection_changed.connect(self._show_selection)
        self.setLayout(widgets.column(self.policy, self.table, margins=(0, 6, 12, 12), spacing=6))

    def show_schedules(self, schedules: list[Schedule]) -> None:
        self._schedules = schedules
        self.show_policy(self._key)

    def show_policy(self, key: str) -> None:
        index = next((index for index, one in enumerate(self._schedules) if one.policy.key == key), 0)
        widgets.offer(self.policy, [f"Jobs of {one.policy.label}" for one in self._schedules], index)
        self.policy.setVisible(len(self._schedules) > 1)
        schedule, before = self._schedules[index] if self._schedules else None, self.model.schedule
        self.model.show_schedule(schedule)
        if schedule:
            if not before or not len(before.rows) or before.policy.key != schedule.policy.key:
                self.table.fit_columns(extra=8)
            self._key, options = schedule.policy.key, self._state.options
            order = Qt.SortOrder.DescendingOrder if options.descending else Qt.SortOrder.AscendingOrder
            self.table.horizontalHeader().setSortIndicator(
                self.model.fields.index(order_of(schedule.log, options)), order
            )
        self._show_selection(scroll=False)

    def _sort(self, column: int) -> None:
        if schedule := self.model.schedule:
            field, options = self.model.fields[column], self._state.options
            self._state.change(
                order=field, descending=field is order_of(schedule.log, options) and not options.descending
            )

    def _choose(self, row: int) -> None:
        if (schedule := self.model.schedule) and row < len(schedule.rows):
            self._state.select(job_key(int(schedule.identities[row])))

    def _show_selection(self, scroll: bool = True) -> None:
        identity, schedule = identity_of(self._state.selected), self.model.schedule
        self.table.show_row(schedule.place_of(identity) if schedule and identity is not None else None, scroll)
