"""The table of runs that `tbdesk watch` keeps at the bottom of a terminal."""

import shutil
import sys
from collections import Counter

from tbdesk.charts.numbers import brief_duration
from tbdesk.features.alerts.monitor import AlertReport
from tbdesk.features.alerts.tag_roles import TagRole, role_of
from tbdesk.model.run import Run
from tbdesk.model.text import counted, encodable, natural_key, printable
from tbdesk.runs.rhythm import rhythm_of
from tbdesk.runs.status import RunStatus, age_of, seconds_left

_HEADINGS = ("Run", "Status", "Step", "Loss", "Steps/s", "Last point", "Time left", "Alerts")
_ORDER = (RunStatus.STALLED, RunStatus.RUNNING, RunStatus.FAILED, RunStatus.FINISHED, RunStatus.IDLE)
_MIN_NAME_WIDTH = 12
# A line that wrapped would make the table higher than it is known to be.
_NO_WRAPPING, _WRAPPING = "\x1b[?7l", "\x1b[?7h"


class RunsOverview:
    def __init__(self, runs: list[Run], report: AlertReport) -> None:
        self._statuses = report.statuses
        self._alerts = Counter(alert.run_key for alert in report.alerts)
        self._runs = sorted((run for run in runs if run.key in report.statuses), key=self._rank)
        counts = Counter(report.statuses[run.key] for run in self._runs)
        totals = [f"{counts[status]:,} {status}" for status in _ORDER if counts[status]] or ["no runs yet"]
        self._totals = ", ".join([*totals, counted(len(report.alerts), "alert")])

    def lines(self, now: float, width: int, height: int) -> list[str]:
        shown = self._runs[: max(1, height - 3)]
        rows = [_HEADINGS, *(self._cells(run, now) for run in shown)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        name_width = min(widths[0], max(_MIN_NAME_WIDTH, width - sum(size + 2 for size in widths[1:])))
        lines = []
        for name, status, *numbers in rows if shown else ():
            short_name = name if len(name) <= name_width else "..." + name[3 - name_width :]
            cells = (text.rjust(size) for text, size in zip(numbers, widths[2:], strict=True))
            lines.append("  ".join([short_name.ljust(name_width), status.ljust(widths[1]), *cells]).rstrip())
        hidden = len(self._runs) - len(shown)
        return ["", *lines, self._totals + (f" ({counted(hidden, 'run does', 'runs do')} not fit)" if hidden else "")]

    def _rank(self, run: Run) -> tuple[int, bool, tuple[str, str]]:
        return _ORDER.index(self._statuses[run.key]), run.key not in self._alerts, natural_key(run.name)

    def _cells(self, run: Run, now: float) -> tuple[str, ...]:
        status, rhythm = self._statuses[run.key], rhythm_of(run)
        age, left = age_of(run, now), seconds_left(run, status)
        return (
            printable(encodable(run.label)),
            status.value,
            f"{rhythm.step:,}" if rhythm else "",
            _last_loss(run),
            f"{rhythm.steps_per_second:,.4g}" if rhythm and rhythm.steps_per_second else "",
            "" if age is None else f"{brief_duration(round(age))} ago",
            "" if left is None else brief_duration(round(left)),
            f"{self._alerts[run.key]:,}" if run.key in self._alerts else "",
        )


def _last_loss(run: Run) -> str:
    """Returns the last value of the loss that is logged most often."""
    for segment in sorted(run.segments, key=lambda segment: -segment.last_time):
        if losses := [segment.scalars[tag] for tag in segment.scalars if role_of(tag) is TagRole.LOSS]:
            return f"{max(losses, key=lambda block: block.size).chunks[-1].summary.last:.4g}"
    return ""


class LiveTable:
    """Call `erase` before printing anything else. What is printed then stays above the table, and scrolls."""

    def __init__(self) -> None:
        self._shown: list[str] = []

    def show(self, overview: RunsOverview, now: float) -> None:
        width, height = shutil.get_terminal_size()
        lines = [line[:width] for line in overview.lines(now, width, height * 3 // 4)]
        if lines != self._shown:
            self._replace_with(lines)

    def erase(self) -> None:
        if self._shown:
            self._replace_with([])

    def _replace_with(self, lines: list[str]) -> None:
        up_and_clear = f"\x1b[{len(self._shown)}F\x1b[J" if self._shown else ""
        sys.stdout.write(up_and_clear + _NO_WRAPPING + "".join(f"{line}\n" for line in lines) + _WRAPPING)
        sys.stdout.flush()
        self._shown = lines
