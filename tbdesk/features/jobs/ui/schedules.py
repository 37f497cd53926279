"""The Jobs panel."""

from dataclasses import replace
from functools import partial
from typing import BinaryIO

from tbdesk.charts.board import Board
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.figures.comparison import Comparison, comparison
from tbdesk.features.jobs.figures.fields import TITLES, fields_of, identity_of, labels_of, order_of
from tbdesk.features.jobs.figures.verdict import GLOSSARY
from tbdesk.features.jobs.options import Colouring, JobField, JobOptions
from tbdesk.features.jobs.ui.listing import JobListing
from tbdesk.features.jobs.ui.state import JobState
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
from tbdesk.workspace.charts import ChartView, Limits

_PLACEHOLDER = Comparison(Board(empty_message="Computing the schedule…"), [], {}, None)
_ZOOM_MARGIN_ROWS = 20


def _row_options(options: JobOptions) -> tuple[str, JobField | None, bool]:
    """Returns the options that decide which job is in which row."""
    return options.filter, options.order, options.descending


class JobsPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "jobs")
        self.state = state = context.shared(JobState)
        self.group.join(state.time_axis)
        self.shown = _PLACEHOLDER
        self._request: tuple[list[Policy], JobOptions] | None = None
        self._runner = LatestTaskRunner(self)
        self._colourings: list[Colouring] = []
        self._orders: list[JobField] = []
        self.policies = widgets.menu_button("Policies", partial(state.fill_menu, lambda policy: policy.log is not None))
        self.filter = widgets.filter_box("Filter jobs")
        self.filter.setToolTip("Part of an id, name, user, state or model, or a regular expression")
        self.filter.setMinimumWidth(90)
        self.filter.textChanged.connect(lambda text: state.change(filter=text))
        RefusalSign(self.filter, lambda: context.notify(REFUSED))
        self.colouring = widgets.chooser("Colour", lambda index: state.change(colouring=self._colourings[index]))
        self.order = widgets.chooser("Order", lambda index: state.change(order=self._orders[index], descending=False))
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
        split = widgets.splitter(True, (self.grid, 9), (self.listing, 5), gap=4)
        bar = widgets.row(self.policies, self.filter, self.colouring, self.order, self.baseline, None, busy, self.save)
        layout = widgets.column(
            widgets.column(self.verdict, bar, self.summary, margins=(12, 10, 12, 2), spacing=9),
            split,
            margins=(0, 1, 0, 0),
        )
        layout.setStretchFactor(split, 1)
        self.setLayout(layout)
        self.group.clicked.connect(self._handle_click)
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
            if _row_options(old_options) != _row_options(options):
                # The y zoom would show different jobs, so reset it.
                self.group.change_all(lambda view: replace(view, y=Limits(), typed=False))
        if not self.charts:
            self.show_board(_PLACEHOLDER.board)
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
        schedules = [self.shown.timelines[key][0] for key in keys if key in self.shown.timelines]
        if len(schedules) != len(keys):  # The other charts show all policies.
            schedules = self.shown.schedules
        chosen = [(schedule.policy, schedule.rows) for schedule in schedules]

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.jobs.frames import jobs_frame
            from tbdesk.tables.frames import write_frame

            write_frame(jobs_frame(chosen), suffix, file)

        return write

    def _show(self, has_only_grown: bool, shown: Comparison) -> None:
        self.shown = shown
        options = self.state.options
        self.verdict.say(shown.verdict, "")
        self.verdict.setVisible(bool(shown.verdict))
        self.summary.show_rows(shown.board.table or [])
        self.show_board(shown.board, has_only_grown)
        self.listing.show_schedules(shown.schedules)
        logs = [schedule.log for schedule in shown.schedules]
        policies = [schedule.policy for schedule in shown.schedules]
        self._colourings = [
            colouring
            for colouring in Colouring
            if colouring in (Colouring.JOB, options.colouring) or any(labels_of(log, colouring) for log in logs)
        ]
        self._orders = [field for field in JobField if any(field in fields_of(log) for log in logs)]
        widgets.offer(
            self.colouring,
            [f"Colour by {colouring}" for colouring in self._colourings],
            self._colourings.index(options.colouring),
        )
        order = options.order
        if order not in self._orders:
            order = order_of(logs[0], options) if logs else None
        names = [TITLES[field] if field in (JobField.JCT, JobField.GPUS) else field.value for field in self._orders]
        widgets.offer(self.order, [f"Sort by {name}" for name in names], self._orders.index(order) if order else -1)
        baseline = policies.index(shown.baseline) if shown.baseline else -1
        widgets.offer(self.baseline, [f"Baseline: {policy.label}" for policy in policies], baseline)
        for widget in (self.order, self.colouring, self.listing):
            widget.setVisible(bool(logs))
        self.baseline.setVisible(len(policies) > 1)
        self.policies.setVisible(not policies or sum(policy.log is not None for policy in self.state.policies) > 1)

    def _choose_baseline(self, index: int) -> None:
        self.state.change(baseline=self.shown.schedules[index].policy.key)

    def _handle_click(self, title: str, key: str | None) -> None:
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
                view = ChartView(
                    Limits(first - margin, last + margin), rows if layer.size > 2 * _ZOOM_MARGIN_ROWS else Limits()
                )
                self.group.set_view(title, view)
