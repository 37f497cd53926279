"""The toolbar of the Jobs panel."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QMenu, QPushButton, QWidget

from tbdesk.charts.numbers import value_text
from tbdesk.features.jobs.analysis.accounts import MEASURE_NAMES, capacities_of
from tbdesk.features.jobs.analysis.columns import fields_of, is_time, noun_of, title_of
from tbdesk.features.jobs.analysis.dates import DAY
from tbdesk.features.jobs.analysis.policies import Policy, with_usage
from tbdesk.features.jobs.analysis.statistics import time_span
from tbdesk.features.jobs.analysis.usage import sizes_of
from tbdesk.features.jobs.figures.comparison import PolicyComparison
from tbdesk.features.jobs.figures.fields import order_of
from tbdesk.features.jobs.figures.usage import UsageView
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobField, JobOptions, Measure, Period
from tbdesk.features.jobs.ui.dates_button import DatesButton
from tbdesk.features.jobs.ui.dialogs import CapacityDialog
from tbdesk.features.jobs.ui.state import JobState
from tbdesk.ui import widgets
from tbdesk.ui.value_chooser import ValueChooser, add_choices

_PERIOD_TEXTS = {period: f"Per {period}" if period else "In total" for period in (None, *Period)}


class JobsToolbar(QWidget):
    capacity_chosen = Signal(str)
    """Carries the measure whose capacity the user has set."""
    longest_waits_requested = Signal()

    def __init__(self, state: JobState, save: QPushButton) -> None:
        super().__init__()
        self._state = state
        self._shown: PolicyComparison | UsageView | None = None
        self._logs: list[JobLog] = []
        """The logs that are drawn."""
        self._has_shown_usage = False
        self.schedule = widgets.button(
            "Schedule", partial(self._choose_view, False), tip="Show when each job waited and ran"
        )
        self.usage = widgets.button(
            "Usage", partial(self._choose_view, True), tip="Show who used the GPU-hours and CPU-hours"
        )
        self.policies = widgets.menu_button("Logs", partial(state.fill_menu, lambda policy: policy.log is not None))
        self.policies.setToolTip("Choose the logs or scheduling policies to compare")
        self.filter = widgets.filter_box("Filter jobs")
        self.filter.setToolTip(
            "Part of any text of a job, a regular expression, or a condition such as: gpus >= 8 and state == FAILED"
        )
        self.filter.setMinimumWidth(90)
        self.filter.textChanged.connect(lambda text: state.change(filter=text))
        self.dates = DatesButton(state)
        self.longest_waits = widgets.button(
            "Longest Waits", self._toggle_longest_waits, tip="List the jobs that waited longest first"
        )
        self.log = ValueChooser[str]("The log whose usage is shown", lambda key: state.change(usage_of=key), 12)
        self.field = ValueChooser[str]("The column to group by", lambda field: state.change(usage_by=field), 10)
        self.period = ValueChooser[Period | None]("The period of each bar", lambda period: state.change(period=period))
        self.more = widgets.menu_button("More", self._fill_more_menu)
        self.busy = widgets.label("Updating…", "muted")
        for button in (self.schedule, self.usage, self.longest_waits):
            button.setCheckable(True)
        self._views = widgets.holder(widgets.row(self.schedule, self.usage, spacing=2))
        before_filter = self._views, self.policies, self.log
        after_filter = self.dates, self.longest_waits, self.field, self.period, self.more
        self.setLayout(widgets.row(*before_filter, self.filter, *after_filter, None, self.busy, save))
        for widget in (*before_filter, *after_filter, self.busy):
            widget.hide()

    def show_comparison(self, shown: PolicyComparison) -> None:
        self._show(shown, [schedule.log for schedule in shown.schedules])
        options = self._state.options
        has_choice = sum(policy.log is not None for policy in self._state.policies) > 1
        self.policies.setVisible(has_choice or not shown.schedules)
        self.longest_waits.setVisible(shown.waits is not None)
        self.longest_waits.setChecked(options.order == JobField.QUEUING and options.descending)
        for widget in (self.log, self.field, self.period):
            widget.hide()

    def show_usage(self, view: UsageView, policies: Sequence[Policy]) -> None:
        log = view.policy.log
        assert log is not None
        self._show(view, [log])
        self._has_shown_usage = True
        self.log.offer({policy.key: policy.label for policy in policies}, view.policy.key)
        fields = (field for field in fields_of(log) if field == view.field or not is_time(log, field))
        self.field.offer({field: f"By {noun_of(log, field)}" for field in fields}, view.field)
        self.period.offer(_PERIOD_TEXTS, self._state.options.period)
        self.log.setVisible(len(policies) > 1)
        self.field.show()
        self.period.show()
        self.policies.hide()
        self.longest_waits.hide()

    def _show(self, shown: PolicyComparison | UsageView, logs: list[JobLog]) -> None:
        self._shown, self._logs = shown, logs
        self.dates.show_logs(logs)
        self.more.setVisible(bool(logs))

    def show_views(self) -> None:
        """Updates the buttons that switch between Schedule and Usage."""
        shows_usage = self._state.options.shows_usage
        self._check_view(shows_usage)
        # An experiment with Salus is minutes long and has one GPU, so its usage says nothing.
        self._views.setVisible(shows_usage or not all(log.is_salus for log in self._logs_with_usage()))

    def _logs_with_usage(self) -> list[JobLog]:
        policies = with_usage(self._state.policies, self._state.options.ticked)
        return [policy.log for policy in policies if policy.log is not None]

    def _check_view(self, shows_usage: bool) -> None:
        self.schedule.setChecked(not shows_usage)
        self.usage.setChecked(shows_usage)

    def _choose_view(self, shows_usage: bool) -> None:
        period = self._state.options.period
        if shows_usage and not self._has_shown_usage:
            period = period or _first_period(self._logs_with_usage()[:1], self._state.options)
        self._state.change(shows_usage=shows_usage, period=period)
        self._check_view(shows_usage)

    def _toggle_longest_waits(self) -> None:
        if self.longest_waits.isChecked():
            self._state.change(order=JobField.QUEUING, descending=True)
            self.longest_waits_requested.emit()
        else:
            self._state.change(order=None, descending=False)

    def _fill_more_menu(self, menu: QMenu) -> None:
        shown, change = self._shown, self._state.change
        if isinstance(shown, UsageView) and shown.accounts:
            texts = {measure: f"{MEASURE_NAMES[measure]}-hours" for measure in sizes_of(shown.accounts.log)}
            add_choices(menu, "C&ount", texts, shown.accounts.measure, lambda measure: change(measure=measure))
        elif isinstance(shown, PolicyComparison) and shown.baseline:
            self._add_schedule_choices(menu)
            if len(shown.schedules) > 1:
                labels = {schedule.policy.key: schedule.policy.label for schedule in shown.schedules}
                add_choices(menu, "&Baseline", labels, shown.baseline.key, lambda key: change(baseline=key))
        if self._measures():
            options = self._state.options
            capacities = {measure: size for log in self._logs for measure, size in capacities_of(log, options).items()}
            sizes = ", ".join(f"{value_text(size)} {measure.upper()}s" for measure, size in capacities.items())
            menu.addAction("Ca&pacity of the Cluster" + (f" ({sizes})…" if sizes else "…"), self._ask_for_capacity)

    def _add_schedule_choices(self, menu: QMenu) -> None:
        options, change = self._state.options, self._state.change
        titles = {field: title_of(log, field) for log in self._logs for field in fields_of(log)}
        colourings = {
            field: title for field, title in titles.items() if not any(is_time(log, field) for log in self._logs)
        }
        add_choices(menu, "&Colour By", colourings, options.colouring, lambda field: change(colouring=field))
        order = options.order if options.order in titles else order_of(self._logs[0], options)
        add_choices(menu, "&Sort By", titles, order, lambda field: change(order=field, descending=False))

    def _measures(self) -> list[Measure]:
        """Returns the measures that can have a capacity."""
        logged = {measure for log in self._logs for measure in sizes_of(log)}
        return [measure for measure in (Measure.GPUS, Measure.CPUS) if measure in logged]

    def _ask_for_capacity(self) -> None:
        options = self._state.options
        current = {Measure.GPUS: options.gpu_capacity, Measure.CPUS: options.cpu_capacity}
        dialog = CapacityDialog(self, {measure: current[measure] for measure in self._measures()})
        if dialog.exec() == QDialog.DialogCode.Accepted:
            if changed := [
                measure for measure, count in dialog.capacities.items() if count and count != current[measure]
            ]:
                self.capacity_chosen.emit(changed[0])
            current |= dialog.capacities
            self._state.change(gpu_capacity=current[Measure.GPUS], cpu_capacity=current[Measure.CPUS])
        dialog.deleteLater()


def _first_period(logs: Sequence[JobLog], options: JobOptions) -> Period | None:
    """Returns the longest period that gives several bars."""
    days = max(((last - first) / DAY for first, last in map(time_span, logs)), default=0)
    if options.since and options.until:
        days = min(days, (options.until - options.since).days + 1)
    return next(
        (period for period, least in ((Period.MONTH, 180), (Period.WEEK, 45), (Period.DAY, 2)) if days >= least), None
    )
