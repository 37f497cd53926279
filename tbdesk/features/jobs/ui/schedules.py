"""The Jobs panel."""

from dataclasses import replace
from functools import partial
from typing import BinaryIO

from tbdesk.charts.board import Board
from tbdesk.features.jobs.analysis.columns import clock_of, fields_of, noun_of
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.figures.comparison import PolicyComparison, comparison
from tbdesk.features.jobs.figures.fields import identity_of, order_of
from tbdesk.features.jobs.figures.usage import UsageView, usage_view
from tbdesk.features.jobs.figures.usage_verdict import usage_verdict
from tbdesk.features.jobs.figures.verdict import GLOSSARY
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobField, JobOptions
from tbdesk.features.jobs.ui.listing import JobListing
from tbdesk.features.jobs.ui.scope_bar import ScopeBar
from tbdesk.features.jobs.ui.state import JobState
from tbdesk.features.jobs.ui.usage import UsageControls, UsageListing
from tbdesk.features.jobs.usage_tables import UsageTable
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.panels.refused_filter import REFUSED, RefusalSign
from tbdesk.ui.text_table import TextTable
from tbdesk.ui.verdict import VerdictBox
from tbdesk.workspace.charts import Limits

_PLACEHOLDER = PolicyComparison(Board(empty_message="Computing the schedule…"), [], {}, None)
_ZOOM_MARGIN_ROWS = 20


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
        self._colourings: list[str] = []
        self._orders: list[str] = []
        self.policies = widgets.menu_button("Policies", partial(state.fill_menu, lambda policy: policy.log is not None))
        self.filter = widgets.filter_box("Filter jobs")
        self.filter.setToolTip(
            "Part of any text of a job, a regular expression, or a condition such as: gpus >= 8 and state == FAILED"
        )
        self.filter.setMinimumWidth(90)
        self.filter.textChanged.connect(lambda text: state.change(filter=text))
        RefusalSign(self.filter, lambda: context.notify(REFUSED))
        self.colouring = widgets.chooser("Colour", lambda index: state.change(colouring=self._colourings[index]), 13)
        self.order = widgets.chooser(
            "Order", lambda index: state.change(order=self._orders[index], descending=False), 11
        )
        self.baseline = widgets.chooser("The policy that the others are compared with", self._choose_baseline)
        self.baseline.setMinimumWidth(110)
        self.baseline.setMaximumWidth(320)
        busy = widgets.label("Updating…", "muted")
        busy.hide()
        self._runner.slow_changed.connect(busy.setVisible)
        self.verdict = VerdictBox()
        self.summary = TextTable("Statistics of each policy")
        self.verdict.hide()
        self.summary.setToolTip(GLOSSARY)
        self.listing = JobListing(state)
        self.listing.zoom_requested.connect(self._zoom_to_job)
        self.scope, self.usage_controls, self.usage_listing = ScopeBar(state), UsageControls(state), UsageListing()
        self._side = widgets.holder(widgets.column(self.listing, self.usage_listing))
        split = widgets.splitter(True, (self.grid, 9), (self._side, 5), gap=4)
        choosers = self.colouring, self.order, self.baseline, self.usage_controls
        bar = widgets.row(self.policies, self.filter, *choosers, None, busy, self.save)
        layout = widgets.column(
            widgets.column(self.scope, self.verdict, bar, self.summary, margins=(12, 10, 12, 2), spacing=9),
            split,
            margins=(0, 1, 0, 0),
        )
        layout.setStretchFactor(split, 1)
        self.setLayout(layout)
        self.group.clicked.connect(self._handle_click)
        self.scope.capacity_chosen.connect(self._reveal_later)
        state.changed.connect(self.refresh)
        state.selection_changed.connect(lambda: self.group.select(state.selected))

    def panel_actions(self) -> PanelActions:
        deselect = {PanelAction.RESTORE: partial(self.state.select, None)} if self.state.selected else {}
        return {**deselect, **super().panel_actions(), PanelAction.FIND: lambda: widgets.focus_text(self.filter)}

    def refresh(self) -> None:
        state = self.state
        previous = self._request
        policies = [
            policy._replace(iterations=())
            for policy in state.policies
            if policy.log is not None and state.is_shown(policy)
        ]
        options = replace(state.options, cumulative=False, smoothing=0)
        if not self.is_in_view or (policies, options) == previous:
            return
        self._request = policies, options
        self.filter.setText(options.filter)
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
        self.verdict.say(shown.verdict, "")
        self.verdict.setVisible(bool(shown.verdict))
        self.summary.show_rows(shown.board.table or [])
        self.show_board(shown.board, has_only_grown)
        if self._chart_to_reveal in self.charts:
            self.grid.reveal(self._chart_to_reveal)
        self._chart_to_reveal = ""
        self.listing.show_schedules(shown.schedules)
        self.usage_listing.show_tables({})
        policies = [schedule.policy for schedule in shown.schedules]
        self._offer_fields([schedule.log for schedule in shown.schedules])
        baseline = policies.index(shown.baseline) if shown.baseline else -1
        widgets.offer(self.baseline, [f"Baseline: {policy.label}" for policy in policies], baseline)
        self._show_controls(policies, policies)

    def _show_usage(self, has_only_grown: bool, policies: list[Policy], view: UsageView) -> None:
        if not self.usage:
            self.grid.verticalScrollBar().setValue(0)
        self.shown, self.usage = _PLACEHOLDER, view
        if accounts := view.accounts:
            self.verdict.say(*usage_verdict(accounts))
        self.verdict.setVisible(bool(view.tables))
        self.summary.show_rows([])
        self.show_board(view.board, has_only_grown)
        self.listing.show_schedules([])
        self.usage_listing.show_tables(view.tables)
        self.usage_controls.show_view(view, policies)
        self._show_controls(policies, [view.policy])

    def _show_controls(self, policies: list[Policy], drawn: list[Policy]) -> None:
        has_schedules, has_tables = bool(self.shown.schedules), bool(self.usage and self.usage.tables)
        self.scope.show_logs([policy.log for policy in drawn if policy.log is not None])
        for widget in (self.order, self.colouring, self.listing):
            widget.setVisible(has_schedules)
        self.baseline.setVisible(has_schedules and len(policies) > 1)
        self.usage_controls.setVisible(self.usage is not None)
        self.usage_listing.setVisible(has_tables)
        self._side.setVisible(has_schedules or has_tables)
        has_choice = sum(policy.log is not None for policy in self.state.policies) > 1
        self.policies.setVisible(not policies or has_choice)

    def _offer_fields(self, logs: list[JobLog]) -> None:
        options = self.state.options
        nouns = {field: noun_of(log, field) for log in logs for field in fields_of(log)}
        times = {JobField.QUEUING, JobField.JCT, *(field for log in logs for field in nouns if clock_of(log, field))}
        self._colourings = list(dict.fromkeys([*(field for field in nouns if field not in times), options.colouring]))
        names = [f"Colour by {nouns.get(field, field)}" for field in self._colourings]
        widgets.offer(self.colouring, names, self._colourings.index(options.colouring))
        self._orders = list(nouns)
        order = options.order
        if order not in self._orders:
            order = order_of(logs[0], options) if logs else None
        widgets.offer(
            self.order, [f"Sort by {noun}" for noun in nouns.values()], self._orders.index(order) if order else -1
        )

    def _reveal_later(self, measure: str) -> None:
        """The chart with the line for the capacity is usually out of view, and may not exist yet."""
        self._chart_to_reveal = "" if self.usage else f"{measure.upper()}s in use"

    def _choose_baseline(self, index: int) -> None:
        self.state.change(baseline=self.shown.schedules[index].policy.key)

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
