"""The details of the selected span: its times, the operator and Python stack that caused it, and its arguments."""

import json
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget

from tbdesk.features.traces.analysis.callers import Callers, SpanCause, cause_of, has_python_calls, users_frame
from tbdesk.features.traces.analysis.flows import launched_by
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.figures.rows import TimelineSource
from tbdesk.features.traces.figures.timeline import span_details
from tbdesk.features.traces.model import ON_DEVICE, SpanRole
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.keys import with_key_names
from tbdesk.ui.models.rows import LEFT
from tbdesk.ui.models.texts import TextsModel


class SpanDetail(NamedTuple):
    title: str
    text: str
    span: int | None = None
    """The span that a double-click on the row goes to."""


class SpanDetails(QWidget):
    span_requested = Signal(int)
    """Carries a span of the same trace as the selected one."""

    def __init__(self) -> None:
        super().__init__()
        self.launch: int | None = None
        self.forward: int | None = None
        self._kernel: int | None = None
        self._rows: list[SpanDetail] = []
        self._model = TextsModel(self)
        self.table = ArrayTable("The selected span", self._model)
        self.table.horizontalHeader().hide()
        self.table.empty_message = "Select a span to see its details and Python stack."
        self.table.doubleClicked.connect(self._request_row)
        self.table.entered_row.connect(self._request_row)
        self.launch_button = widgets.button(
            "Go to Launch",
            lambda: self._request(self.launch),
            "link",
            with_key_names("Go to the call that launched this (Ctrl+G)"),
        )
        self.kernel_button = widgets.button(
            "Go to Kernel", lambda: self._request(self._kernel), "link", "Go to the work that this call launched"
        )
        self.forward_button = widgets.button(
            "Go to Forward Operator",
            lambda: self._request(self.forward),
            "link",
            "Go to the operator of the forward pass that this belongs to",
        )
        buttons = widgets.row(self.launch_button, self.kernel_button, self.forward_button, None, spacing=4)
        self.setLayout(widgets.column(buttons, self.table, spacing=2))
        self.describe(None, None)

    def describe(self, source: TimelineSource | None, span: int | None) -> None:
        rows: list[SpanDetail] = []
        self.launch = self.forward = self._kernel = None
        if source and span is not None:
            trace = source.trace
            cause = cause_of(trace, span)
            self.launch = int(trace.launches[span]) if trace.launches[span] >= 0 else None
            self.forward = cause.forward
            self._kernel = next(iter(launched_by(trace, span)), None)
            rows = _detail_rows(source, span, cause)
        self._rows = rows
        self.launch_button.setHidden(self.launch is None)
        self.kernel_button.setHidden(self._kernel is None)
        self.forward_button.setHidden(self.forward is None)
        self._model.show(len(rows), (("", LEFT), ("", LEFT)), lambda row, column: str(rows[row][column]))
        self.table.show_row(None)
        self.table.scrollToTop()
        self.table.setColumnWidth(0, self.fontMetrics().horizontalAdvance("Delay after launch") + 26)

    def _request_row(self, index: QModelIndex) -> None:
        self._request(self._rows[index.row()].span)

    def _request(self, span: int | None) -> None:
        if span is not None:
            self.span_requested.emit(span)


def _detail_rows(source: TimelineSource, span: int, cause: SpanCause) -> list[SpanDetail]:
    """The short answer comes first: the operator and the user's line. The whole stack follows the times."""
    trace = source.trace
    callers, forward, forward_callers = cause
    rows = _named(trace, "Name", [span])
    rows += _named(trace, "Operator", [] if trace.roles[span] == SpanRole.OPERATOR else callers.operators[:1])
    rows += _named(trace, "Forward operator", [] if forward is None else [forward])
    line = users_frame(trace, forward_callers.frames + callers.frames)
    rows += _named(trace, "Source line", [] if line is None else [line])
    rows += [SpanDetail(*detail) for detail in span_details(source, span)]
    if trace.launches[span] >= 0:
        rows += _named(trace, "Launched by", [int(trace.launches[span])])
    rows += _named(trace, "Inside", _outer_spans(trace, span, callers))
    rows += _named(trace, "Python stack", callers.frames)
    rows += _named(trace, "Forward stack", forward_callers.frames)
    if int(trace.roles[span]) in ON_DEVICE:
        if trace.launches[span] < 0:
            rows.append(SpanDetail("Launched by", "A call that is not in this trace"))
        elif callers.operators and trace.raw.format == "chrome" and not has_python_calls(trace):
            rows.append(SpanDetail("Python stack", "Not recorded (needs with_stack=True)"))
    arguments = trace.raw.arguments(int(trace.raw.spans.events[span]))
    return rows + [
        SpanDetail(key, value if isinstance(value, str) else json.dumps(value)) for key, value in arguments.items()
    ]


def _outer_spans(trace: Trace, span: int, callers: Callers) -> list[int]:
    """Returns the operators and named ranges around a span, except the one that is listed as its operator."""
    operators = callers.operators if trace.roles[span] == SpanRole.OPERATOR else callers.operators[1:]
    return sorted(operators + callers.ranges, reverse=True)


def _named(trace: Trace, title: str, spans: list[int]) -> list[SpanDetail]:
    return [
        SpanDetail("" if position else title, trace.names[trace.name_codes[span]], span)
        for position, span in enumerate(spans)
    ]
