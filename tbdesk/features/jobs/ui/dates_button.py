"""The button whose menu chooses the range of dates and the time axis."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial

from PySide6.QtWidgets import QDialog, QMenu, QWidget

from tbdesk.features.jobs.analysis.dates import date_at, has_dates
from tbdesk.features.jobs.analysis.statistics import time_span
from tbdesk.features.jobs.figures.time_axis import shows_dates
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.ui.dialogs import DateRangeDialog
from tbdesk.features.jobs.ui.state import JobState
from tbdesk.ui import widgets

_MAX_MONTHS = 12


class DatesButton(QWidget):
    def __init__(self, state: JobState) -> None:
        super().__init__()
        self._state = state
        self._logs: Sequence[JobLog] = ()
        self.button = widgets.menu_button("All dates", self._fill_dates_menu)
        self.button.setToolTip("Choose a range of dates, or put dates on the time axis")
        self.setLayout(widgets.row(self.button))

    def show_logs(self, logs: Sequence[JobLog]) -> None:
        """A worker must already have worked with the logs, so that their time spans are cached."""
        self._logs, options = logs, self._state.options
        has_range = bool(options.since or options.until)
        self.button.setText(
            f"{options.since or 'The start'} to {options.until or 'the end'}" if has_range else "All dates"
        )
        # An experiment with Salus is only minutes long.
        spans_dates = any(has_dates(log) and not log.is_salus for log in logs)
        self.setVisible(has_range or options.shows_dates is not None or spans_dates)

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
