"""The controls for a cluster's log: schedule or usage, the range of dates, the time axis and the capacity."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QMenu, QWidget

from tbdesk.charts.numbers import value_text
from tbdesk.features.jobs.analysis.accounts import capacities_of
from tbdesk.features.jobs.analysis.dates import DAY, date_at, has_dates
from tbdesk.features.jobs.analysis.statistics import time_span
from tbdesk.features.jobs.figures.time_axis import shows_dates
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobOptions, Measure, Period
from tbdesk.features.jobs.ui.dialogs import CapacityDialog, DateRangeDialog
from tbdesk.features.jobs.ui.state import JobState
from tbdesk.ui import widgets

_MAX_MONTHS = 12


class ScopeBar(QWidget):
    capacity_chosen = Signal(str)
    """Carries the measure whose capacity the user has set."""

    def __init__(self, state: JobState) -> None:
        super().__init__()
        self._state = state
        self._logs: Sequence[JobLog] = ()
        self._has_shown_usage = False
        self.schedule = widgets.button(
            "Schedule", partial(self._choose_view, False), tip="When each job waited and ran"
        )
        self.usage = widgets.button(
            "Usage", partial(self._choose_view, True), tip="GPU-hours and CPU-hours, what was lost, and waits"
        )
        for button in (self.schedule, self.usage):
            button.setCheckable(True)
        self.dates = widgets.menu_button("All dates", self._fill_dates_menu)
        self.dates.setToolTip("The range of dates, and the time axis")
        self.capacity = widgets.button("Capacity…", self._ask_for_capacity, tip="The size of the cluster")
        self.setLayout(widgets.row(widgets.row(self.schedule, self.usage, spacing=2), self.dates, self.capacity, None))
        self.hide()

    def show_logs(self, logs: Sequence[JobLog]) -> None:
        """A worker must already have worked with the logs, so that their time spans are cached."""
        self._logs, options = logs, self._state.options
        self._has_shown_usage |= options.shows_usage
        self.schedule.setChecked(not options.shows_usage)
        self.usage.setChecked(options.shows_usage)
        has_range = bool(options.since or options.until)
        self.dates.setText(
            f"{options.since or 'The start'} to {options.until or 'the end'}" if has_range else "All dates"
        )
        self.dates.setVisible(has_range or any(map(has_dates, logs)))
        capacities = {measure: count for log in logs for measure, count in capacities_of(log, options).items()}
        sizes = (f"{value_text(count)} {measure.upper()}s" for measure, count in capacities.items())
        self.capacity.setText(f"Capacity: {', '.join(sizes)}" if capacities else "Capacity…")
        self.capacity.setVisible(bool(self._measures()))
        # An experiment with Salus is minutes long and has one GPU, so it has no use for these controls.
        is_used = options.shows_usage or has_range or options.shows_dates is not None
        self.setVisible(is_used or not all(log.is_salus for log in logs))

    def _choose_view(self, shows_usage: bool) -> None:
        period = self._state.options.period
        if shows_usage and not self._has_shown_usage:
            period = period or _first_period(self._logs, self._state.options)
        self._state.change(shows_usage=shows_usage, period=period)
        self.schedule.setChecked(not shows_usage)
        self.usage.setChecked(shows_usage)

    def _fill_dates_menu(self, menu: QMenu) -> None:
        options = self._state.options
        menu.addAction("&All Dates", partial(self._state.change, since=None, until=None))
        if not (days := [date_at(log, time) for log in self._logs if has_dates(log) for time in time_span(log)]):
            return
        first, last = min(days), max(days)
        for text, since, until in _usual_ranges(first, last):
            menu.addAction(text, partial(self._state.change, since=since, until=until))
        menu.addAction("&Choose a Range…", partial(self._ask_for_dates, options.since or first, options.until or last))
        if all(map(has_dates, self._logs)) and not options.shows_usage:
            menu.addSeparator()
            is_on = shows_dates(self._logs, options)
            widgets.add_switch(menu, "&Dates on the Time Axis", is_on, lambda on: self._state.change(shows_dates=on))

    def _ask_for_dates(self, since: date, until: date) -> None:
        dialog = DateRangeDialog(self, since, until)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self._state.change(since=dialog.since, until=dialog.until)
        dialog.deleteLater()

    def _measures(self) -> list[Measure]:
        has_gpus, has_cpus = (
            any(log.gpus is not None for log in self._logs),
            any(log.cpus is not None for log in self._logs),
        )
        return [measure for measure, is_logged in ((Measure.GPUS, has_gpus), (Measure.CPUS, has_cpus)) if is_logged]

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


def _usual_ranges(first: date, last: date) -> Iterator[tuple[str, date, date]]:
    """Yields the log's last days, and then its months from the latest back."""
    for days in (7, 30):
        if (last - first).days >= days:
            yield f"The Log’s Last {days} Days", last - timedelta(days - 1), last
    if first.replace(day=1) == last.replace(day=1):
        return
    until = (last.replace(day=28) + timedelta(4)).replace(day=1) - timedelta(1)
    for _ in range(_MAX_MONTHS):
        if until < first:
            return
        yield f"{until:%B %Y}", until.replace(day=1), until
        until = until.replace(day=1) - timedelta(1)
