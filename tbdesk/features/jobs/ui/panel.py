"""The Jobs panel."""

from dataclasses import replace
from functools import partial
from typing import BinaryIO

from tbdesk.charts.board import Board
from tbdesk.features.jobs.analysis.policies import Policy, with_usage
from tbdesk.features.jobs.figures.comparison import PolicyComparison, comparison
from tbdesk.features.jobs.figures.fields import identity_of
from tbdesk.features.jobs.figures.summary import with_plain_headings
from tbdesk.features.jobs.figures.usage import UsageView, usage_view
from tbdesk.features.jobs.figures.verdict import GLOSSARY
from tbdesk.features.jobs.options import JobOptions
from tbdesk.features.jobs.ui.listing import JobListing
from tbdesk.features.jobs.ui.state import JobState
from tbdesk.features.jobs.ui.toolbar import JobsToolbar
from tbdesk.features.jobs.ui.usage_listing import UsageListing
from tbdesk.features.jobs.usage_tables import UsageTable
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PaletteEntry, PanelAction, PanelActions
from tbdesk.ui.panels.refused_filter import REFUSED, RefusalSign
from tbdesk.ui.text_table import TextTable
from tbdesk.ui.verdict import VerdictBox, naming_log
from tbdesk.workspace.charts import Limits

_PLACEHOLDER = PolicyComparison(Board(empty_message="Computing the schedule…"), [], {}, None)
_ZOOM_MARGIN_ROWS = 20
_LONGEST_WAIT_ROWS = 12
"""So few rows that each has a label, even in a small window."""


def _row_options(options: JobOptions) -> tuple[object, ...]:
    """Returns the options that decide which job is in which row."""
    return options.filter, options.order, options.descending


def _scale_options(options: JobOptions) -> tuple[object, ...]:
    """Returns the options that change what both axes cover."""
    return options.since, options.until, options.usage_of, options.period


def _usage_writer(name: str, table: UsageTable) -> DataWriter:
    def write(suffix: str, file: BinaryIO, report: Report) -> None:
        from tbdesk.features.jobs.frames import usage_frame
        from tbdesk.tables.frames import write_frame

        write_frame(usage_frame([(name, table)]), suffix, file)

    return write


class JobsPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "jobs")
        self.state = state = context.shared(JobState)
        self.group.join(state.time_axis)
        self.shown = _PLACEHOLDER
        self.usage: UsageView | None = None
        self._request: tuple[list[Policy], JobOptions] | None = None
        self._runner = LatestTaskRunner(self)
        self._chart_to_reveal = ""
        self.toolbar = JobsToolbar(state, self.save)
        self.toolbar.capacity_chosen.connect(self._reveal_later)
        self.toolbar.longest_waits_requested.connect(self._list_longest_waits)
        RefusalSign(self.toolbar.filter, lambda: context.notify(REFUSED))
        self._runner.slow_changed.connect(self.toolbar.busy.setVisible)
        self.verdict = VerdictBox()
        self.verdict.hide()
        self.summary = TextTable("Statistics of each log")
        self.summary.setToolTip(GLOSSARY)
        self.listing, self.usage_listing = JobListing(state), UsageListing()
        self.listing.zoom_requested.connect(self._zoom_to_job)
        self._side = widgets.holder(widgets.column(self.listing, self.usage_listing))
        split = widgets.splitter(True, (self.grid, 1), (self._side, 1), gap=4)
        # The toolbar is above the verdict, so that its buttons stay in place when the view changes.
        self.lay_out(self.toolbar, self.verdict, self.summary, body=split)
        self.group.clicked.connect(self._handle_click)
        state.changed.connect(self.refresh)
        context.data_changed.connect(self._show_verdict)
        state.selection_changed.connect(lambda: self.group.select(state.selected))

    def panel_actions(self) -> PanelActions:
        deselect = {PanelAction.RESTORE: partial(self.state.select, None)} if self.state.selected else {}
        find = partial(widgets.focus_text, self.toolbar.filter)
        return {**deselect, **super().panel_actions(), PanelAction.FIND: find}

    def palette_entries(self) -> list[PaletteEntry]:
        buttons = self.toolbar.schedule, self.toolbar.usage, self.toolbar.longest_waits
        return [PaletteEntry(button.text(), "Jobs", button.click) for button in buttons if button.isVisibleTo(self)]

    def refresh(self) -> None:
        state = self.state
        previous = self._request
        shown = with_usage(state.policies, state.options.ticked) if state.options.shows_usage else state.compared
        policies = [policy._replace(iterations=()) for policy in shown if policy.log is not None]
        options = replace(state.options, cumulative=False, smoothing=0)
        self.toolbar.show_views()
        if not self.is_in_view or (policies, options) == previous:
            return
        self._request = policies, options
        self.toolbar.filter.setText(options.filter)
        has_only_grown = False
        if previous:
            old_policies, old_options = previous
            has_same_policies = [policy.key for policy in old_policies] == [policy.key for policy in policies]
            has_only_grown = has_same_policies and old_options == options
            if _scale_options(old_options) != _scale_options(options):
                self.group.change_all(lambda view: replace(view, x=Limits(), y=Limits(), typed=False))
            elif _row_options(old_options) != _row_options(options):
                # The y zoom would show different jobs, so reset it.
                self.group.change_all(lambda view: replace(view, y=Limits(), typed=False))
        if not self.charts:
            self.show_board(_PLACEHOLDER.board)
        if options.shows_usage and policies:
            policy = next((policy for policy in policies if policy.key == options.usage_of), policies[0])
            show = partial(self._show_usage, has_only_grown, policies)
            self._runner.run(partial(usage_view, policy, options), show, not has_only_grown)
        else:
            self._runner.run(
                partial(comparison, policies, options), partial(self._show, has_only_grown), not has_only_grown
            )

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        if not any(policy.log is not None for policy in self.state.policies):  # Release the logs that were closed.
            self._runner.cancel()
            self._request = None
            self._show(False, _PLACEHOLDER)

    def data_writer(self, keys: list[str]) -> DataWriter:
        if self.usage:
            # One chart gives its own numbers. Several give the table that is shown beside them.
            key = self.usage.table_of_chart[keys[0]] if len(keys) == 1 else self.usage_listing.key
            return _usage_writer(self.usage.policy.name, self.usage.tables[key])
        schedules = [self.shown.timelines[key][0] for key in keys if key in self.shown.timelines]
        if len(schedules) != len(keys):  # The other charts show all policies.
            schedules = self.shown.schedules
        chosen = [(schedule.policy, schedule.rows) for schedule in schedules]

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.jobs.frames import jobs_frame
            from tbdesk.tables.frames import write_frame

            write_frame(jobs_frame(chosen), suffix, file)

        return write

    def _show(self, has_only_grown: bool, shown: PolicyComparison) -> None:
        if self.usage:
            self.grid.verticalScrollBar().setValue(0)
        self.shown, self.usage = shown, None
        self._show_verdict()
        self.verdict.setVisible(any(shown.verdict))
        self.summary.show_rows(with_plain_headings(shown.board.table or []))
        self.show_board(shown.board, has_only_grown)
        if self._chart_to_reveal in self.charts:
            self.grid.reveal(self._chart_to_reveal)
        self._chart_to_reveal = ""
        self.listing.show_schedules(shown.schedules)
        self.usage_listing.show_tables({})
        self.toolbar.show_comparison(shown)
        self._show_side()

    def _show_usage(self, has_only_grown: bool, policies: list[Policy], view: UsageView) -> None:
        if not self.usage:
            self.grid.verticalScrollBar().setValue(0)
        self.shown, self.usage = _PLACEHOLDER, view
        self._show_verdict()
        self.verdict.setVisible(bool(view.tables))
        self.summary.show_rows([])
        self.show_board(view.board, has_only_grown)
        self.listing.show_schedules([])
        self.usage_listing.show_tables(view.tables)
        self.toolbar.show_usage(view, policies)
        self._show_side()

    def _show_verdict(self) -> None:
        """A verdict on several job logs names them itself."""
        headline, *rest = self.usage.verdict if self.usage else self.shown.verdict
        policies = [self.usage.policy] if self.usage else [schedule.policy for schedule in self.shown.schedules]
        log = policies[0].label if len(policies) == 1 else ""
        self.verdict.say(naming_log(headline, log, self.context.snapshot), *rest)

    def _show_side(self) -> None:
        has_schedules, has_tables = bool(self.shown.schedules), bool(self.usage and self.usage.tables)
        self.listing.setVisible(has_schedules)
        self.usage_listing.setVisible(has_tables)
        self._side.setVisible(has_schedules or has_tables)

    def _list_longest_waits(self) -> None:
        if not (waits := self.shown.waits):
            return
        self.listing.show_policy(waits.policy.key)
        self.listing.table.scrollToTop()
        for title, (_, layer) in self.shown.timelines.items():
            if layer.size > _LONGEST_WAIT_ROWS:
                self.group.set_view(title, replace(self.group.view(title), y=Limits(0.5, _LONGEST_WAIT_ROWS + 0.5)))

    def _reveal_later(self, measure: str) -> None:
        """The chart with the line for the capacity is usually out of view, and may not exist yet."""
        self._chart_to_reveal = "" if self.usage else f"{measure.upper()}s in use"

    def _handle_click(self, title: str, key: str | None) -> None:
        if self.usage:
            self.usage_listing.show_table(self.usage.table_of_chart.get(title, self.usage_listing.key))
            return
        if title in self.shown.timelines:
            self.listing.show_policy(self.shown.timelines[title][0].policy.key)
        if title in self.shown.timelines or identity_of(key) is not None:
            self.state.select(None if key == self.state.selected else key)

    def _zoom_to_job(self, policy_key: str, index: int) -> None:
        for title, (schedule, layer) in self.shown.timelines.items():
            if schedule.policy.key == policy_key:
                first, last = layer.span_of(index)
                margin = (last - first) / 5 or 1
                rows = Limits(
                    max(0.5, index + 0.5 - _ZOOM_MARGIN_ROWS), min(layer.size, index + _ZOOM_MARGIN_ROWS) + 0.5
                )
                view = self.group.view(title).zoomed_to(
                    Limits(first - margin, last + margin), rows if layer.size > 2 * _ZOOM_MARGIN_ROWS else Limits()
                )
                self.group.set_view(title, view)
