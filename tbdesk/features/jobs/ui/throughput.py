"""The Throughput panel."""

from functools import partial
from typing import BinaryIO

from tbdesk.charts.board import Board
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.figures.throughput import job_label, log_key, throughput_board
from tbdesk.features.jobs.ui.state import JobState
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.value_chooser import ValueChooser

_SMOOTHING = 0.875  # Similar to the mean of 15 steps that Salus's authors plotted.


class ThroughputPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "throughput")
        self.state = state = context.shared(JobState)
        self.group.join(state.time_axis)
        self._policies: list[Policy] = []
        self._settings: object = None
        self._job_labels: dict[str | None, str] = {None: "All jobs"}
        self.policies = widgets.menu_button("Policies", partial(state.fill_menu, lambda policy: policy.iterations))
        self.measure = widgets.chooser("The speed to show", lambda index: state.change(cumulative=bool(index)))
        self.measure.addItems(["Speed of each step", "Mean speed so far (CumSpeed)"])
        self.smooth = widgets.button("Smooth", self._toggle_smoothing, tip="Average over about 15 steps")
        self.smooth.setCheckable(True)
        self.job = ValueChooser("The job to highlight", state.select, 16)
        bar = widgets.row(self.policies, self.measure, self.smooth, self.job, None, self.save)
        self.lay_out(bar, body=self.grid)
        self.group.clicked.connect(
            lambda _, key: state.select(key if key in self._job_labels and key != state.selected else None)
        )
        state.changed.connect(self.refresh)
        state.selection_changed.connect(self._show_selection)

    def panel_actions(self) -> PanelActions:
        deselect = {PanelAction.RESTORE: partial(self.state.select, None)} if self.state.selected else {}
        return {**deselect, **super().panel_actions()}

    def refresh(self) -> None:
        state, options = self.state, self.state.options
        policies = [policy for policy in state.compared if policy.iterations and self.is_in_view]
        settings = [policy.key for policy in policies], options.cumulative, options.smoothing, self.is_in_view
        if (policies, settings) == (self._policies, self._settings):
            return
        has_only_grown = settings == self._settings
        self._policies, self._settings = policies, settings
        self.show_board(throughput_board(policies, options) if self.is_in_view else Board(), has_only_grown)
        labels: dict[str | None, str] = {
            log_key(log): job_label(log) for policy in policies for log in policy.iterations
        }
        self._job_labels = {None: "All jobs", **labels}
        self.job.offer(self._job_labels, None)
        self.policies.setVisible(not policies or sum(bool(policy.iterations) for policy in state.policies) > 1)
        self.measure.setEnabled(any(log.times is not None for policy in policies for log in policy.iterations))
        self.measure.setCurrentIndex(1 if options.cumulative else 0)
        self.smooth.setChecked(bool(options.smoothing))
        self._show_selection()

    def data_writer(self, keys: list[str]) -> DataWriter:
        policies = [policy for policy in self._policies if any(key.partition(": ")[2] == policy.label for key in keys)]

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.jobs.frames import iterations_frame
            from tbdesk.tables.frames import write_frame

            write_frame(iterations_frame(policies), suffix, file)

        return write

    def _toggle_smoothing(self) -> None:
        self.state.change(smoothing=_SMOOTHING if self.smooth.isChecked() else 0.0)

    def _show_selection(self) -> None:
        self.group.select(self.state.selected)
        self.job.show_value(self.state.selected if self.state.selected in self._job_labels else None)
