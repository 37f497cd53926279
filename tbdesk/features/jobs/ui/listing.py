"""The table of one policy's jobs, beside the timeline."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from tbdesk.features.jobs.analysis.schedules import Schedule
from tbdesk.features.jobs.figures.fields import identity_of, job_key, order_of
from tbdesk.features.jobs.figures.verdict import JOB_GLOSSARY
from tbdesk.features.jobs.ui.model import JobsModel
from tbdesk.features.jobs.ui.state import JobState
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.value_chooser import ValueChooser


class JobListing(QWidget):
    zoom_requested = Signal(str, int)
    """Carries a policy's key and the job's index in that policy's schedule."""

    def __init__(self, state: JobState) -> None:
        super().__init__()
        self._state = state
        self._schedules: list[Schedule] = []
        self._policy_key = ""
        self.model = JobsModel(self)
        self.table = ArrayTable("Jobs; press Enter to zoom to the selected job", self.model)
        self.policy = ValueChooser("The log whose jobs are listed", self.show_policy, 8)
        header = self.table.horizontalHeader()
        header.setToolTip(JOB_GLOSSARY)
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        # The sort arrow goes on top, because at the side it would cut off the end of a right-aligned heading.
        header.setStyleSheet("::up-arrow, ::down-arrow { subcontrol-origin: padding; subcontrol-position: top center }")
        header.sectionClicked.connect(self._sort)
        self.table.chosen.connect(self._choose)
        for signal in (self.table.doubleClicked, self.table.entered_row):
            signal.connect(lambda index: self.zoom_requested.emit(self._policy_key, index.row()))
        state.selection_changed.connect(self._show_selection)
        self.setLayout(widgets.column(self.policy, self.table, margins=(0, 6, 12, 12), spacing=6))

    def show_schedules(self, schedules: list[Schedule]) -> None:
        self._schedules = schedules
        self.show_policy(self._policy_key)

    def show_policy(self, key: str) -> None:
        policies = [schedule.policy for schedule in self._schedules]
        index = next((index for index, policy in enumerate(policies) if policy.key == key), 0)
        texts = {policy.key: f"Jobs of {policy.label}" for policy in policies}
        self.policy.offer(texts, policies[index].key if policies else None)
        self.policy.setVisible(len(self._schedules) > 1)
        previous = self.model.schedule
        schedule = self._schedules[index] if self._schedules else None
        self.model.show_schedule(schedule)
        if schedule:
            if not previous or not len(previous.rows) or previous.policy.key != schedule.policy.key:
                self.table.fit_columns(extra=20)  # Qt keeps room for the arrow even if it is on top.
            self._policy_key = schedule.policy.key
            options = self._state.options
            order = Qt.SortOrder.DescendingOrder if options.descending else Qt.SortOrder.AscendingOrder
            self.table.horizontalHeader().setSortIndicator(
                self.model.fields.index(order_of(schedule.log, options)), order
            )
        self._show_selection(scroll=False)

    def _sort(self, column: int) -> None:
        if schedule := self.model.schedule:
            field = self.model.fields[column]
            options = self._state.options
            self._state.change(
                order=field, descending=field == order_of(schedule.log, options) and not options.descending
            )

    def _choose(self, row: int) -> None:
        if (schedule := self.model.schedule) and row < len(schedule.rows):
            self._state.select(job_key(int(schedule.identities[row])))

    def _show_selection(self, scroll: bool = True) -> None:
        identity = identity_of(self._state.selected)
        schedule = self.model.schedule
        self.table.show_row(schedule.index_of(identity) if schedule and identity is not None else None, scroll)
