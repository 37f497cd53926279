"""`tbdesk watch`"""

import argparse
import json
import math
import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from typing import NoReturn

from tbdesk.console import reading
from tbdesk.console.context import CommandContext
from tbdesk.console.messages import warn
from tbdesk.console.streams import enable_cursor_movement
from tbdesk.console.workspaces import workspace_in
from tbdesk.features.alerts.conditions import mistake_in, unknown_names
from tbdesk.features.alerts.hooks import AlertHook
from tbdesk.features.alerts.live_table import LiveTable, RunsOverview
from tbdesk.features.alerts.model import Alert
from tbdesk.features.alerts.monitor import NO_REPORT, Monitor
from tbdesk.features.alerts.options import MAX_CONDITIONS, AlertOptions
from tbdesk.loading.session import Session
from tbdesk.model.formulas import Formula
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import encodable, printable
from tbdesk.runs.catalog import RunCatalog
from tbdesk.runs.derived.formulas import FormulaSnapshot

_ALERT_STATUS = 3
_CHECK_SECONDS = 1.0
_PAUSE_FACTOR = 10  # Checks of thousands of growing runs are slow, so they come less often.


def run(arguments: Sequence[str], context: CommandContext) -> int:
    description = "Follow runs with no display, and report a NaN, a spike, a stall, or a condition of your own."
    parser = reading.parser_for("watch", description)
    parser.add_argument(
        "--alert", action="append", default=[], metavar="CONDITION", help="also report this, such as 'val/loss > 3'"
    )
    parser.add_argument(
        "--once", action="store_true", help="report what is there now; exit with 3 if there is an alert"
    )
    parser.add_argument("--json", action="store_true", help="print each alert as one line of JSON")
    parser.add_argument(
        "--exec", metavar="COMMAND", help="run this for each new alert, which is in the variables TBDESK_ALERT_*"
    )
    options = parser.parse_intermixed_args(arguments)
    workspace = workspace_in(options.paths, context.option_types)
    stored = workspace.view.option("alerts", AlertOptions).conditions if workspace else ()
    conditions = list(dict.fromkeys([*options.alert, *stored]))
    if len(conditions) > MAX_CONDITIONS:
        parser.error(f"there may be at most {MAX_CONDITIONS} conditions")
    session, snapshot = reading.load_session(context, options.paths, options)
    formulas = workspace.view.runs.formulas if workspace else ()
    watch = _Watch(options, conditions, formulas, snapshot)
    for text in conditions:
        if mistake := mistake_in(text, watch.catalog):
            parser.error(printable(f"--alert “{text[:200]}”: {mistake}"))
    watch.check(snapshot)
    if not options.once:
        watch.follow(session)
    return watch.finish()


class _Watch:
    def __init__(
        self, options: argparse.Namespace, conditions: list[str], formulas: tuple[Formula, ...], snapshot: Snapshot
    ) -> None:
        self._options, self._conditions, self._formulas = options, conditions, formulas
        self._computed = FormulaSnapshot(Snapshot()).after(snapshot, formulas)
        self.catalog = catalog = RunCatalog(self._computed.snapshot)
        self._monitor = Monitor()
        self._report = NO_REPORT
        self._hook = AlertHook(options.exec) if options.exec else None
        self._table = LiveTable() if not options.json and enable_cursor_movement() else None
        self._overview: RunsOverview | None = None
        self._warned = set(map(str, catalog.snapshot.problems))
        unknown = [(text, name) for text in conditions for name in unknown_names(text, catalog)]
        self._has_unknown_names = bool(unknown)
        ending = "" if options.once else " yet"
        self._warn(f"no run has “{name}”{ending}, so “{text}” cannot be checked" for text, name in unknown)

    def check(self, snapshot: Snapshot) -> None:
        if snapshot is not self._computed.logged:
            self._computed = self._computed.after(snapshot, self._formulas)
            self.catalog = self.catalog.after(self._computed.snapshot)
        self._report = self._monitor.check(snapshot, self.catalog, self._conditions, time.time())
        self._overview = None
        warnings = [*map(str, snapshot.problems), *self._report.warnings]
        self._warn(warning for warning in warnings if warning not in self._warned)
        self._warned = set(warnings)
        for alert in self._report.added:
            self._print(alert)
            if self._hook and (alert.is_new or self._options.once):
                self._hook.start(alert)

    def finish(self) -> int:
        """Returns the exit status of `--once`."""
        if self._hook:
            self._warn(self._hook.messages(wait=True))
        if self._table:
            overview = RunsOverview(self.catalog.runs, self._report)
            print("\n".join(overview.lines(time.time(), shutil.get_terminal_size().columns, sys.maxsize)))
        if self._report.alerts:
            return _ALERT_STATUS
        is_unchecked = self._has_unknown_names or bool(self._report.warnings)
        return 1 if is_unchecked else reading.exit_status(self.catalog.snapshot, self._options.strict)

    def follow(self, session: Session) -> NoReturn:
        session.follow(True)
        next_turn = -math.inf
        while True:
            if (start := time.monotonic()) >= next_turn:
                self._take_turn(session)
                next_turn = start + max(_CHECK_SECONDS, _PAUSE_FACTOR * (time.monotonic() - start))
            session.advance(max(0.0, next_turn - time.monotonic()))

    def _take_turn(self, session: Session) -> None:
        if session.changed:
            self.check(session.snapshot())
        elif time.time() >= self._monitor.next_check:
            self.check(self._computed.logged)
        if self._hook:
            self._warn(self._hook.messages())
        if self._table:
            self._overview = self._overview or RunsOverview(self.catalog.runs, self._report)
            self._table.show(self._overview, time.time())

    def _print(self, alert: Alert) -> None:
        if self._table:
            self._table.erase()
        if self._options.json:
            print(json.dumps(alert.as_json(), allow_nan=False), flush=True)
        else:
            clock = time.strftime("%H:%M:%S ") if alert.is_new else ""
            print(f"{clock}{printable(encodable(alert.run))}: {alert.message}", flush=True)

    def _warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            if self._table:
                self._table.erase()
            warn(message)
